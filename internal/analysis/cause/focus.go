package cause

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/text/phrase"
)

// Focused returns the evidence as it stands, with only the stacks that Focus keeps.
// Without a focus that is e itself.
func (e *Evidence) Focused() *Evidence {
	if e.Focus == nil || e.unfocused != nil {
		return e
	}
	focused := *e
	focused.unfocused, focused.Profiles = e, make(map[profdiff.Metric]profdiff.Sides)
	keep := e.inFocus()
	for m, sides := range e.Profiles {
		focused.Profiles[m] = sides.Filter(keep)
	}
	return &focused
}

// whole returns the evidence with every stack, which is what the totals were measured on.
func (e *Evidence) whole() *Evidence { return cmp.Or(e.unfocused, e) }

// focusesOn reports whether Focus matches a function, by its full name or as reports shorten it.
func (e *Evidence) focusesOn(function string) bool {
	return e.Focus.MatchString(function) || e.Focus.MatchString(profdiff.Short(function))
}

// inFocus picks the stacks through such a function.
func (e *Evidence) inFocus() filter {
	matches := make(map[string]bool)
	return func(_ int, s profdiff.Stack) bool {
		return e.Focus == nil || slices.ContainsFunc(s.Frames, func(f profdiff.Frame) bool {
			match, known := matches[f.Function]
			if !known {
				match = e.focusesOn(f.Function)
				matches[f.Function] = match
			}
			return match
		})
	}
}

// describeFocus says what part of the whole e is. It returns nil if there is no focus.
func (e *Evidence) describeFocus() *Focus {
	if e.Focus == nil {
		return nil
	}
	f := &Focus{Pattern: e.Focus.String()}
	for _, sides := range e.Profiles {
		f.Matched = f.Matched || larger(sides.Sum(nil)) > 0
	}
	if !f.Matched {
		f.Near = nearNames(f.Pattern, e.whole().functionNames())
		return f
	}
	for _, m := range viewed() {
		if all, ok := e.whole().viewable(m); ok {
			kept := all.Filter(e.inFocus())
			f.Parts = append(f.Parts, Part{costOf(m, kept.Sum(nil)), costOf(m, all.Sum(nil))})
		}
	}
	return f
}

// Shares returns the part of the whole that is kept on each side.
func (p Part) Shares() (base, head float64) {
	return ratio(p.Kept.Base, p.Whole.Base), ratio(p.Kept.Head, p.Whole.Head)
}

// functionNames returns the short name of every function on a stack, the costliest first.
func (e *Evidence) functionNames() (names []string) {
	parts := make(map[string]float64)
	for m, sides := range e.Profiles {
		size := e.size(m)
		for side := range sides {
			e.each(m, side, func(s profdiff.Stack) {
				for _, frame := range s.Frames {
					parts[frame.Function] += s.Value / size
				}
			})
		}
	}
	for _, function := range ranked(parts) {
		names = append(names, profdiff.Short(profdiff.Declared(function)))
	}
	return names
}

var notInName = regexp.MustCompile(`[^\pL\pN_.]+|^\.+|\.+$`)

// nearNames returns the few names that are most like what a pattern spells. Of equals, the earlier win.
func nearNames(pattern string, names []string) []string {
	const mostNear = 3 // keeps the warning to a line
	var near []string
	distances := make(map[string]int)
	for _, name := range names {
		if _, seen := distances[name]; seen {
			continue
		}
		plain := notInName.ReplaceAllString(name, "")
		distance := len(pattern) + len(name)
		for word := range strings.SplitSeq(pattern, "|") {
			word = strings.Trim(notInName.ReplaceAllString(word, ""), ".")
			if strings.Contains(strings.ToLower(plain), strings.ToLower(word)) {
				distance = min(distance, 1)
			}
			distance = min(distance, phrase.Distance(word, plain), phrase.Distance(lastName(word), lastName(plain)))
		}
		near, distances[name] = append(near, name), distance
	}
	slices.SortStableFunc(near, func(a, b string) int { return distances[a] - distances[b] })
	return near[:min(len(near), mostNear)]
}

// CheckFocus adds a warning if there is a focus, and it matches nothing in any subject.
func (r *Report) CheckFocus() {
	var pattern string
	var near []string
	for _, s := range r.Subjects {
		if s.Focus == nil || s.Focus.Matched {
			return
		}
		pattern, near = s.Focus.Pattern, append(near, s.Focus.Near...)
	}
	if len(near) == 0 {
		return // there are no samples at all, which has its own warning
	}
	near = nearNames(pattern, near)
	r.Warn("focus-matches-nothing",
		fmt.Sprintf("-focus %s matches no function in the profiles; the nearest names are %s", pattern, phrase.Some(near)),
		fmt.Sprintf("give a regular expression for one that ran, as in -focus '%s'", regexp.QuoteMeta(near[0])))
}
