package timeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tare/tare/internal/store/history"
)

// An observation is a reading in its place. One that is chained runs from the older
// of its two commits to the newer, whichever of them was the run's head.
type observation struct {
	source
	conditions
	at, from    int // the commit, and the one that it is compared with, or -1
	value, base float64
	judged      bool
}

// conditions are all that must agree for two observations to be compared.
type conditions struct {
	basis            Basis
	reference        string // its hash, if the basis is Common
	machine, method  string
	goVersion, other string // that of the reference, if it differs
	version          int    // of the benchmark
}

// fewestServed is how many commits make their reference a common one. Two may share
// a base by chance, in what is otherwise a chain.
const fewestServed = 3

// observe returns the observations of one series, in order. sources are in order too.
func observe(commits []*Commit, sources []source) []observation {
	// A backfill's reference is also the base of the next commit, in a chain.
	type role struct {
		reference string
		backfill  bool
	}
	roleIn := func(r *run) role { return role{r.Reference.Hash, r.Backfill != ""} }
	served := make(map[role][]int) // the first few commits on the main line
	compared := make([]bool, len(commits))
	for _, s := range sources {
		r := s.run
		if !s.paired() || commits[r.at].Aside {
			continue
		}
		if list := served[roleIn(r)]; len(list) < fewestServed && !slices.Contains(list, r.at) {
			served[roleIn(r)] = append(list, r.at)
		}
		compared[r.at] = true
		if r.reference >= 0 {
			compared[r.reference] = true
		}
	}
	common := func(r *run) bool {
		n := len(served[roleIn(r)])
		return n == fewestServed || n > 1 && r.Backfill != ""
	}

	all := make([]observation, 0, len(sources))
	for _, s := range sources {
		r := s.run
		o := observation{
			source: s, at: r.at, from: r.reference, value: s.Value, base: s.Reference,
			judged:     !commits[r.at].Aside && s.comparable(),
			conditions: conditions{machine: r.Machine, method: r.Method, goVersion: r.Go},
		}
		switch {
		case !s.paired() && compared[r.at]:
			continue // a ratio says it better
		case !s.paired():
			o.basis, o.from = Alone, -1
		case common(r):
			o.basis, o.reference, o.other = Common, r.Reference.Hash, r.ReferenceGo
		default:
			o.basis, o.judged = Chained, o.judged && o.from >= 0 && r.ReferenceGo == ""
			if o.from > o.at && !commits[r.at].Aside {
				o.at, o.from, o.value, o.base, o.goVersion = o.from, o.at, o.base, o.value, cmp.Or(r.ReferenceGo, r.Go)
			}
		}
		all = append(all, o)
	}
	slices.SortStableFunc(all, func(a, b observation) int { return a.at - b.at })
	numberVersions(commits, all)
	return all
}

func (s source) paired() bool { return s.run.Reference != nil && !math.IsNaN(s.Reference) }

// comparable reports whether both sides, if there are two, ran the same benchmark.
func (s source) comparable() bool { return !s.paired() || s.Code != history.Own }

// numberVersions gives the same number to observations that ran the same benchmark.
// That of a common reference, which a backfill always runs, is number zero.
func numberVersions(commits []*Commit, all []observation) {
	version := 1
	var last *observation
	var digest uint32
	for i := range all {
		o := &all[i]
		if o.run.Backfill != "" && o.paired() {
			if o.Code == history.Own {
				o.version = -1
			}
			continue
		}
		o.version = version
		if commits[o.at].Aside {
			continue
		}
		var edited bool
		switch {
		case last == nil || last.at == o.at:
		case o.basis == Chained && o.Code != history.Same:
			edited = true
		case digest != 0 && o.Source != 0:
			edited = o.Source != digest
		case o.basis == Common && last.basis == Common:
			edited = (o.Code == history.Same) != (last.Code == history.Same)
		}
		if edited {
			version++
		}
		o.version, last, digest = version, o, cmp.Or(o.Source, digest)
		if o.basis == Common && o.Code == history.Same {
			o.version = 0
		}
	}
}

// breaksOf marks each condition where it first appears, so that runs which go back
// and forth between two are marked once.
func breaksOf(commits []*Commit, all []observation) (breaks []Break) {
	lastUse := make(map[string]int)
	for i, o := range all {
		if !commits[o.at].Aside {
			lastUse[o.machine] = i
		}
	}
	type condition struct {
		Cause
		value string
	}
	seen := make(map[condition]bool)
	var previous *observation
	for i := range all {
		o := &all[i]
		if commits[o.at].Aside || previous != nil && previous.conditions == o.conditions {
			continue
		}
		for _, cause := range []Cause{Machine, Go, Method, Reference, Benchmark} {
			c := condition{cause, o.describe(cause)}
			fresh := !seen[c] && previous != nil
			seen[c] = true
			switch {
			case !fresh:
			case cause == Machine && o.basis != Alone && lastUse[previous.machine] > i:
				// Runners of several types take turns, and ratios carry on through that.
			case cause != Benchmark:
				breaks = append(breaks, Break{o.at, cause, previous.describe(cause), c.value})
			case o.describe(Reference) == previous.describe(Reference):
				breaks = append(breaks, Break{Commit: o.at, Cause: cause})
			}
		}
		previous = o
	}
	return breaks
}

func (c conditions) describe(cause Cause) string {
	switch {
	case cause == Machine:
		return c.machine
	case cause == Method:
		return c.method
	case cause == Benchmark:
		return fmt.Sprint(c.version)
	case cause == Go && c.other != "":
		return c.goVersion + " against " + c.other
	case cause == Go:
		return c.goVersion
	case c.basis == Alone:
		return "none"
	case c.basis == Chained:
		return "an earlier commit"
	}
	return fmt.Sprintf("%.7s", c.reference)
}
