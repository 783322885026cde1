package macro

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/load/redact"
	"github.com/tare/tare/internal/result"
)

var (
	secretName = regexp.MustCompile(`(?i)secret|token|passw|credential|auth($|[^o]|oriz)|key$`)
	anyURL     = regexp.MustCompile(`\b[a-z][a-z0-9+]*://[^\s"'<>]+`)
)

// secrets are the texts that must not be saved or shown, though a log may repeat them.
type secrets []string

func (s *secrets) add(value string) {
	// Anything shorter would be found in innocent words.
	if len(value) >= 6 && !slices.Contains(*s, value) {
		*s = append(*s, value)
	}
}

// addEnv adds the values of those settings, NAME=value, whose names suggest it.
func (s *secrets) addEnv(settings []string) {
	for _, setting := range settings {
		if name, value, _ := strings.Cut(setting, "="); secretName.MatchString(name) {
			s.add(value)
		}
	}
}

// addWords does the same for flags, and adds the passwords of URLs.
func (s *secrets) addWords(words []string) {
	for i, word := range words {
		switch u, err := url.Parse(word); {
		case err == nil && u.User != nil:
			password, _ := u.User.Password()
			s.add(password)
		case !strings.HasPrefix(word, "-"):
		case strings.Contains(word, "="):
			s.addEnv([]string{word})
		case i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
			s.addEnv([]string{word + "=" + words[i+1]})
		}
	}
}

func (s *secrets) addHeader(name, value string) {
	if line := name + ": " + value; redact.Header(line) != line {
		s.add(value)
		s.add(value[strings.LastIndexByte(value, ' ')+1:]) // what follows Bearer
	}
}

func (s secrets) scrub(text string) string {
	all := slices.Clone(s)
	all.addEnv(os.Environ())
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range all {
		text = strings.ReplaceAll(text, secret, redact.Mark)
	}
	return anyURL.ReplaceAllStringFunc(text, redact.URL)
}

// scrubRun scrubs all that came from the user or from a log.
func (s secrets) scrubRun(run *result.Run) {
	s.addWords(run.Command)
	texts := []*string{&run.Title}
	each := func(list []string) {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	warnings := func(list []result.Warning) {
		for i := range list {
			texts = append(texts, &list[i].Message)
		}
	}
	each(run.Command)
	warnings(run.Warnings)
	for i := range run.Sides {
		side := &run.Sides[i]
		side.Env, texts = slices.Clone(side.Env), append(texts, &side.Label)
		each(side.Env)
	}
	for _, b := range run.Benchmarks {
		warnings(b.Warnings)
		for i := range b.Outcomes {
			texts = append(texts, &b.Outcomes[i].Reason, &b.Outcomes[i].Output)
		}
	}
	for _, text := range texts {
		*text = s.scrub(*text)
	}
}
