// Package reach finds the benchmarks that an edit can affect, and the edited code that none of them runs.
//
// The sides behave alike until one of them meets something that differs. So a benchmark is reached
// if, on any side, a path leads to an edited declaration or file from it or from the initialisation of
// its binary. The paths come from the source, so they include those that a short run does not take.
// A survey, which runs each benchmark once with counters, adds what the source cannot show. It takes
// paths away only from initialisation, and where a call cannot change its target while a benchmark runs.
//
// In doubt, a benchmark is reached. docs/method.md has the rules.
package reach

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result/benchname"
)

// An Analysis says which benchmarks of one package are reached. Its answers complete
// the sentence "It was measured, since ...", and are empty for one that is not reached.
type Analysis struct {
	// Everything is the answer for all the benchmarks, if they share one.
	Everything string
	// Unable says that Everything is a limit of the analysis, and not a finding.
	Unable bool
	// Identical says that the sides build the binary from the same source.
	Identical bool

	edits     Edits
	graphs    []*graph // by side
	functions []string
	closures  map[string][]*closure // by function and side
	answers   map[string]string     // by function, from the source alone
	atStart   string                // how initialisation meets an edit, if it may
	feeders   map[string]bool       // the functions that leave something for another
	counters  []counter
}

// All returns the analysis that finds every benchmark reached, for the given reason.
func All(why string) *Analysis { return &Analysis{Everything: why} }

// Unable returns the analysis that had to give up, for the given reason.
func Unable(why string) *Analysis { return &Analysis{Everything: why, Unable: true} }

// Analyze compares the sides' builds of one test binary, the base first. The functions
// are the benchmarks to answer for, in the order in which they run.
func (r *Reader) Analyze(builds []*Build, edits Edits, functions []string) *Analysis {
	identical := true
	for _, head := range builds[1:] {
		edited := editedPackages(builds[0], head)
		if why := beyondSource(builds[0], head, edited, edits); why != "" {
			return All(why)
		}
		identical = identical && len(edited) == 0
	}
	if identical {
		builds = builds[:1]
	}
	graphs, err := r.graphs(builds)
	if err != nil {
		return Unable(err.Error())
	}

	a := &Analysis{Identical: identical, edits: edits, graphs: graphs, functions: functions, counters: countersOf(graphs[0])}
	a.judge(nil)
	return a
}

// judge answers for each function, given what ran before the benchmarks if that is known.
func (a *Analysis) judge(ranAtStart map[string]bool) {
	a.closures, a.answers, a.feeders, a.atStart = make(map[string][]*closure), make(map[string]string), make(map[string]bool), ""
	for _, g := range a.graphs {
		g.start(ranAtStart)
		a.atStart = cmp.Or(a.atStart, a.found(g.startup))
	}
	for i, function := range a.functions {
		for _, g := range a.graphs {
			a.closures[function] = append(a.closures[function], g.benchmark(function, nil))
		}
		a.answers[function] = a.answer(a.closures[function], a.functions[:i])
	}
}

// answer judges a benchmark by its closure on each side, and by what some functions may have left it.
func (a *Analysis) answer(closures []*closure, earlier []string) (why string) {
	for _, other := range earlier {
		for side, c := range closures {
			variable := c.inherits(a.closures[other][side])
			if variable == nil {
				continue
			}
			a.feeders[other] = true
			if a.answers[other] != "" && why == "" {
				why = fmt.Sprintf("it uses %s, which %s may have changed", variable.name, other)
			}
		}
	}
	for _, c := range closures {
		if what := a.found(c); what != "" {
			return "it " + what
		}
	}
	return why
}

// found says how the code of a closure meets an edit, if it does.
func (a *Analysis) found(c *closure) string {
	if c.edit != nil {
		return "reaches " + c.edit.name
	}
	return a.edits.mayBeUsed(c)
}

// Why judges a benchmark function by the source alone.
func (a *Analysis) Why(function string) string {
	if a.Everything != "" {
		return a.Everything
	}
	return a.answers[function]
}

// NeedsSurvey reports whether Why is not enough: it might miss a file that is read, or
// blame initialisation or a sub-benchmark for what it does not do.
func (a *Analysis) NeedsSurvey() bool {
	if a.Everything != "" || a.atStart != "" {
		return a.Everything == ""
	}
	unreached := slices.DeleteFunc(slices.Clone(a.functions), func(function string) bool { return a.answers[function] != "" })
	if len(unreached) < len(a.functions) {
		return len(unreached) > 0 || slices.ContainsFunc(a.functions, func(function string) bool { return a.closures[function][0].hasSubs })
	}
	base := a.graphs[0]
	return base.mayOpenAtStart && a.edits.mayHoldData() || slices.ContainsFunc(a.functions, a.mayOpen)
}

func (a *Analysis) mayOpen(function string) bool { return a.closures[function][0].access > sealedOff }

// Feeds reports whether a later benchmark may use what the function leaves behind.
func (a *Analysis) Feeds(function string) bool { return a.Everything != "" || a.feeders[function] }

// MayRun reports whether a benchmark function could come to the function of a site.
func (a *Analysis) MayRun(function string, site Site) bool {
	return a.Everything != "" || slices.ContainsFunc(a.closures[function], func(c *closure) bool {
		return c.nodes[c.graph.nodes[site.key]]
	})
}

// MayUse reports whether a benchmark function could come to a declaration, named as in a stack trace. In doubt it could.
func (a *Analysis) MayUse(function, name string) bool {
	known := false
	for _, c := range a.closures[function] {
		n := c.graph.nodes[name]
		if c.nodes[n] {
			return true
		}
		known = known || n != nil
	}
	return !known || a.Everything != ""
}

// A Stretch is what a binary with counters did between two moments at which a benchmark began or ended.
type Stretch struct {
	Owner    string // the benchmark whose own code was running; empty before the first
	Counters []int  // that were passed
	Files    []Touch
}

// A Survey is the stretches of a run of the base, built with Counters, in order.
type Survey []Stretch

// Learn takes in what a survey saw of initialisation. That may change Everything, and what Why says.
func (a *Analysis) Learn(survey Survey) {
	ran := make(map[string]bool)
	var used string
	for _, s := range survey {
		if s.Owner == "" {
			a.addCounted(ran, s, false)
			used = cmp.Or(used, a.edits.used(s.Files))
		}
	}
	a.judge(ran)
	if what := cmp.Or(used, a.atStart); what != "" {
		a.Everything = "initialisation " + what
	}
}

// addCounted adds the keys of the functions that ran in a stretch and, if asked, of its steady calls.
func (a *Analysis) addCounted(keys map[string]bool, s Stretch, calls bool) {
	for _, number := range s.Counters {
		if c := a.counters[number]; calls || !c.call {
			keys[c.key] = true
		}
	}
}

// Seen judges a benchmark, named in full, by the source and a survey together.
func (a *Analysis) Seen(name string, survey Survey) string {
	function := benchname.Function(name)
	static := a.closures[function]
	ran := make(map[string]bool)
	for _, s := range survey.through(name) {
		if what := a.edits.used(s.Files); what != "" {
			return "it " + what
		}
		if static[0].siblingsShare || strings.HasPrefix(name+"/", s.Owner+"/") {
			a.addCounted(ran, s, s.Owner == name)
		}
	}
	var closures []*closure
	for _, g := range a.graphs {
		closures = append(closures, g.benchmark(function, ran))
	}
	return a.answer(closures, a.functions[:slices.Index(a.functions, function)+1])
}

// through returns the stretches of a benchmark's function, up to the benchmark's last.
func (s Survey) through(name string) Survey {
	function := benchname.Function(name)
	first := slices.IndexFunc(s, func(s Stretch) bool { return s.Owner == function })
	last := len(s) - 1
	for last >= 0 && s[last].Owner != name {
		last--
	}
	if first < 0 || last < first {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s[first:last+1]), func(s Stretch) bool { return benchname.Function(s.Owner) != function })
}

// MayReuse reports whether a function could have been spared opening an edited file, or
// starting a program, because an earlier one had. Only a survey of it alone can tell.
func (a *Analysis) MayReuse(function string, survey Survey) bool {
	first := slices.IndexFunc(survey, func(s Stretch) bool { return s.Owner == function })
	usesEdit := func(s Stretch) bool { return a.edits.used(s.Files) != "" }
	return a.mayOpen(function) && slices.ContainsFunc(survey[:max(first, 0)], usesEdit)
}
