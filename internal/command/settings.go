package command

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
)

// A Setting is a flag's value as it was written.
type Setting struct {
	Values []string // several for a flag that repeats
	Place  string   // file:line in tare.toml; empty for the command line
}

// Settings are those of one call, by flag. A flag that keeps its built-in default has none.
type Settings map[string]Setting

// Given reports whether the command line or tare.toml set a flag.
func (s Settings) Given(flag string) bool {
	_, given := s[flag]
	return given
}

// Typed reports whether the command line set a flag.
func (s Settings) Typed(flag string) bool { return s.Given(flag) && s[flag].Place == "" }

// TypedOn reports whether the command line turned a switch on.
func (s Settings) TypedOn(flag string) bool {
	if !s.Typed(flag) {
		return false
	}
	values := s[flag].Values
	on, _ := strconv.ParseBool(values[len(values)-1]) // it has been parsed before
	return on
}

// FirstTyped returns the first of some flags that the command line set, or nothing.
func (s Settings) FirstTyped(flags ...string) string {
	if at := slices.IndexFunc(flags, s.Typed); at >= 0 {
		return flags[at]
	}
	return ""
}

// TypedOtherThan returns a flag that the command line set and that is none of these, or nothing.
func (s Settings) TypedOtherThan(flags ...string) string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(flag string) bool { return slices.Contains(flags, flag) })
	return s.FirstTyped(others...)
}

// Passed returns what follows -args.
func (s Settings) Passed() []string { return s["args"].Values }

// DirOf returns the folder from which a path in a flag's value starts. One tare.toml
// serves many working directories, so its paths start from itself.
func (c *Call) DirOf(flag string) string {
	if c.Settings[flag].Place != "" {
		return filepath.Dir(c.Config.Path)
	}
	return c.Dir
}

// Only returns the [Command.Defaults] that take the defaults of these flags. Those of
// others are meant for commands that measure, and may mean something else.
func Only(flags ...string) func(*Call, string) bool {
	return func(_ *Call, flag string) bool { return slices.Contains(flags, flag) }
}
