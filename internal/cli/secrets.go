package cli

import (
	"os"
	"slices"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/text/secret"
)

// findSecrets returns those in a command line, in tare.toml's defaults and in the
// environment. It needs no parsed flags, so even an error in those can be hidden.
func findSecrets(words []string) *secret.Set {
	secrets := new(secret.Set)
	secrets.AddCommand(words)
	typed := slices.Clone(words)
	for _, d := range configOrNone().Defaults {
		secrets.AddFlag(d.Flag, d.Values...)
		typed = append(typed, d.Values...)
	}
	secrets.AddInherited(os.Environ(), typed)
	return secrets
}

// configOrNone returns the tare.toml that applies, or an empty one. Any fault in it is
// for the commands that use it to report.
func configOrNone() *config.File {
	dir, err := workingDir()
	if err != nil {
		return new(config.File)
	}
	file, err := config.Load(dir)
	if err != nil {
		return new(config.File)
	}
	return file
}
