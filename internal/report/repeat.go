package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// pinnedDigits is how much of a hash a command gives, which is enough in any repository.
const pinnedDigits = 12

// Flags by what becomes of them in a command that repeats a run.
var (
	// reportFlags say only where results go, or which part of them one machine measured. Each has a value.
	reportFlags = []string{"format", "o", "note", "doc", "profiles", "costs", "shard"}
	// reportSwitches are those of tare stat that stand for a -format.
	reportSwitches = []string{"csv", "html"}
	// textFlags have values that may look like flags themselves.
	textFlags = []string{"base-flags", "head-flags", "bench", "vs", "run", "focus", "exec", "prepare", "sort", "filter"}
)

// repeatOf returns the command that measures a run's sides again, wherever their branches have moved.
func repeatOf(run *result.Run) document.Repeat {
	if run == nil || len(run.Command) == 0 {
		return document.Repeat{}
	}
	name, rest := run.Command[:1], run.Command[1:]
	pins := pinsOf(run)
	dropped := slices.Clone(reportFlags)
	if run.Shard != nil {
		dropped = slices.DeleteFunc(dropped, func(flag string) bool { return flag == "shard" || flag == "costs" })
	}
	for _, word := range pins {
		if flag, ok := strings.CutPrefix(word, "-"); ok && flag != "single" {
			dropped = append(dropped, flag)
		}
	}
	rest = withoutFlags(rest, dropped)
	if name[0] == "history" && len(rest) > 0 && rest[0] == "run" {
		name, rest = []string{"history", "run"}, rest[1:]
	}
	return document.Repeat{Lead: leadOf(run), Words: slices.Concat([]string{"tare"}, name, pins, rest)}
}

// pinsOf returns flags that name the commits of a run by their hashes. A working tree stays
// unnamed, so the command serves both before its edits are committed and after.
func pinsOf(run *result.Run) (pins []string) {
	command := run.Command[0]
	uncommitted := func(s result.Side) bool { return s.Commit == "" }
	if command == "stat" || len(run.Sides) == 0 || slices.ContainsFunc(run.Sides, uncommitted) {
		return nil
	}
	hash := func(s result.Side) string { return fmt.Sprintf("%.*s", pinnedDigits, s.Commit) }
	base, heads := run.Sides[0], run.Sides[1:]
	if run.Range {
		return []string{"-head", hash(base) + ".." + hash(heads[0])}
	}
	typed := func(flag string) bool {
		return len(withoutFlags(run.Command, []string{flag})) < len(withoutFlags(run.Command, nil))
	}
	oneSource := len(heads) == 0 || !typed("base") && !slices.ContainsFunc(heads, func(s result.Side) bool {
		return s.Commit != base.Commit || s.Dirty != base.Dirty
	})
	switch {
	case oneSource && typed("exec") && !typed("head"):
		return nil // it ran in place, where there may be more than a copy has
	case oneSource:
		heads = run.Sides[:1]
	case command == "history":
		pins = []string{"-reference", hash(base)}
	default:
		pins = []string{"-base", hash(base)}
	}
	if command == "why" && len(run.Sides) == 1 && !typed("single") {
		pins = append(pins, "-single")
	}
	for _, head := range heads {
		if !head.Dirty {
			pins = append(pins, "-head", hash(head))
		}
	}
	return pins
}

// withoutFlags returns a command line less some flags and their values, and less the reportSwitches.
func withoutFlags(words, flags []string) (kept []string) {
	for len(words) > 0 {
		name, _, joined := strings.Cut(strings.TrimLeft(words[0], "-"), "=")
		length := 1
		if !joined && len(words) > 1 && (slices.Contains(flags, name) || slices.Contains(slices.Concat(textFlags, reportFlags), name)) {
			length = 2
		}
		switch {
		case !strings.HasPrefix(words[0], "-"):
			kept, length = append(kept, words[0]), 1
		case words[0] == "--" || name == "args":
			return append(kept, words...)
		case !slices.Contains(flags, name) && !slices.Contains(reportSwitches, name):
			kept = append(kept, words[:length]...)
		}
		words = words[length:]
	}
	return kept
}

// leadOf introduces a run's command, with what else it takes.
func leadOf(run *result.Run) string {
	lead := "To repeat"
	if run.Folder != "" {
		lead += ", in the folder " + run.Folder
	}
	var needs, functions []string
	if slices.ContainsFunc(run.Sides, func(s result.Side) bool { return s.Dirty }) {
		needs = append(needs, "this change checked out")
	}
	for _, pass := range run.Passes() {
		for _, x := range pass.Extras {
			if x.From == result.WorkingTree {
				functions = distinct.Append(functions, x.Function)
			}
		}
	}
	if functions != nil {
		needs = append(needs, phrase.Some(functions)+" in the working tree")
	}
	for _, setting := range run.Settings {
		if !strings.HasPrefix(setting, "-") {
			needs = append(needs, setting)
		}
	}
	if needs != nil {
		lead += ", with " + strings.Join(needs, " and ")
	}
	return lead + ":"
}

// lastingTitle rewords a run's title for a commit message, where the working tree and HEAD mean something else.
func lastingTitle(run *result.Run, title string) string {
	if run.Range {
		return fmt.Sprintf("each commit of %s..%s against its parent", run.Sides[0].Label, run.Sides[1].Label)
	}
	for _, s := range run.Sides {
		if s.Dirty {
			title = strings.NewReplacer("the working tree, edited since", "this change, made on", "the working tree", "this change").Replace(title)
		}
		if short := fmt.Sprintf("%.7s", s.Commit); strings.HasPrefix(s.Label, "HEAD") && short != "" {
			title = strings.Replace(title, strings.TrimSuffix(s.Label, " ("+short+")")+" ("+short+")", short, 1)
		}
	}
	return title
}
