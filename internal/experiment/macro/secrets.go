package macro

import (
	"os"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/secret"
)

// secrets are those that the scenarios give their processes, whose logs may repeat them.
type secrets struct{ set secret.Set }

func (s *secrets) add(value string)             { s.set.Add("", value) }
func (s *secrets) addEnv(settings []string)     { s.set.AddEnv(settings) }
func (s *secrets) addWords(words []string)      { s.set.AddWords(words) }
func (s *secrets) addHeader(name, value string) { s.set.AddHeader(name + ": " + value) }
func (s *secrets) scrubRun(run *result.Run)     { run.Hide(&s.set) }

func (s *secrets) scrub(text string) string {
	s.set.AddInherited(os.Environ(), nil)
	return s.set.Output(text)
}
