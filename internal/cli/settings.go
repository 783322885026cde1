package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/config"
)

// workingDir returns the working directory, without symbolic links.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// loadConfig returns the working directory and the tare.toml that applies there.
func loadConfig() (dir string, file *config.File, err error) {
	if dir, err = workingDir(); err != nil {
		return "", nil, fmt.Errorf("find the working directory: %w", err)
	}
	if file, err = config.Load(dir); err != nil {
		return "", nil, err
	}
	var known []string
	for _, c := range commands() {
		flags, _ := c.declare()
		known = append(known, flagNames(flags)...)
	}
	for _, d := range file.Defaults {
		if !slices.Contains(known, d.Flag) {
			return "", nil, fmt.Errorf("%s: unknown key %q;%s [defaults] holds the flags that tare help ab lists, and those of other commands",
				d.Place, d.Flag, suggest("", d.Flag, known))
		}
	}
	return dir, file, nil
}

// settings reads tare.toml, and applies its defaults for the named flags. Others
// are meant for commands that measure, and may mean something else here.
func (c *call) settings(flags ...string) (*config.File, error) {
	_, file, err := loadConfig()
	if err != nil {
		return nil, err
	}
	return file, c.applyDefaults(slices.DeleteFunc(file.Defaults, func(d config.Default) bool { return !slices.Contains(flags, d.Flag) }))
}

// applyDefaults sets the command's flags that tare.toml gives and the command line does not.
func (c *call) applyDefaults(defaults []config.Default) error {
	for _, d := range defaults {
		switch {
		case c.flags.Lookup(d.Flag) == nil || c.given(d.Flag):
			continue
		case d.Flag == "args":
			if c.passed == nil {
				c.passed = d.Values
			}
			continue
		case d.Flag == "cpu":
			d.Values = []string{strings.Join(d.Values, ",")}
		}
		for _, value := range d.Values {
			if err := c.set(d.Flag, value); err != nil {
				return fmt.Errorf("%s: %w", d.Place, err)
			}
		}
	}
	return c.guardOutput() // a default may name the output, or an input
}
