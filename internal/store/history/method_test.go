package history

import (
	"slices"
	"testing"

	"github.com/tare/tare/internal/text/secret"
)

func TestWhatChangesTheMethod(t *testing.T) {
	// A setting is how a run was measured. Without recorded, it has only its command line.
	type setting struct {
		command, args, env, recorded []string
	}
	entry := func(s setting) *Entry {
		run := comparison("a", "b")
		run.Command, run.Args, run.Settings = s.command, s.args, s.recorded
		run.Sides[0].Env, run.Sides[1].Env = s.env, s.env
		if s.recorded != nil {
			run.Hide(new(secret.Set))
		}
		return only(t, nil, run)
	}
	list := func(words ...string) []string { return append([]string{}, words...) }
	for name, c := range map[string]struct {
		series  []setting
		methods int
	}{
		"arguments in tare.toml": {[]setting{
			{args: list("-n=1"), recorded: list()}, {args: list("-n=10"), recorded: list()},
		}, 2},
		"arguments added": {[]setting{{recorded: list()}, {args: list("-n=1"), recorded: list()}}, 2},
		"a setting":       {[]setting{{recorded: list("-stdin=a")}, {recorded: list("-stdin=b")}}, 2},
		"arguments moved to tare.toml": {[]setting{
			{command: list("-args", "-n=1"), args: list("-n=1"), recorded: list()},
			{args: list("-n=1"), recorded: list()},
		}, 1},
		"a secret rotated": {[]setting{
			{env: list("TOKEN=a"), args: list("-password", "a"), recorded: list()},
			{env: list("TOKEN=b"), args: list("-password", "b"), recorded: list()},
		}, 1},
		"more is recorded": {[]setting{{}, {args: list("-n=1"), recorded: list("GOGC=400")}}, 1},
		"more is recorded, and then changes": {[]setting{
			{}, {args: list("-n=1"), recorded: list()}, {args: list("-n=2"), recorded: list()},
		}, 2},
		"more is recorded, and typed arguments change": {[]setting{
			{command: list("-args", "-n=1")}, {command: list("-args", "-n=2"), args: list("-n=2"), recorded: list()},
		}, 2},
		"a secret was stored": {[]setting{
			{env: list("TOKEN=a"), command: list("-args", "-H", "Authorization: Bearer a", "-n=1")},
			{env: list("TOKEN=b"), command: list("-args", "-H", "Authorization: Bearer b", "-n=1"),
				args: list("-H", "Authorization: Bearer b", "-n=1"), recorded: list()},
		}, 1},
	} {
		var entries []*Entry
		for _, s := range c.series {
			entries = append(entries, entry(s))
		}
		completeMethods(entries)
		var methods []string
		for _, e := range entries {
			methods = append(methods, e.Method)
		}
		if len(slices.Compact(slices.Clone(methods))) != c.methods {
			t.Errorf("%s: got %q, want %d in a row", name, methods, c.methods)
		}
	}
}
