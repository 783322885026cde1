package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/subject/benchmark"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/workspace/reach"
)

// An Unreached says what becomes of a benchmark that the edit cannot affect.
type Unreached int

// The ways.
const (
	Compare Unreached = iota // as any other
	Skip
	RunOnce // for its values
)

// A selection is which benchmarks of a suite the edit reaches.
type selection struct {
	*reach.Analysis

	answers   map[string]string // by leaf, as the Analysis gives them
	leaves    []benchmark.Leaf  // of the base's survey, or else the functions
	unlisted  bool              // they are the functions
	unreached map[string]bool   // the functions that have no leaf but unreached ones
	slow      map[string]bool   // the functions that it pays to list only once
}

// skipsUnreached reports whether the run tells reached benchmarks from others. A count asks for samples of all.
func (j *job) skipsUnreached() bool {
	return j.Selection.Unreached != Compare && j.Method.Sampling.Count == 0 && j.Earlier == nil && j.ws.ComparesRevisions()
}

// selectReached finds which benchmarks of an assembled suite the edit reaches.
func (j *job) selectReached(ctx context.Context, s *suite) {
	if !j.ws.ComparesRevisions() || j.Earlier != nil {
		return
	}
	j.ws.Progress.Status("following the edit in " + s.ImportPath)
	s.selection = selection{Analysis: j.ws.Reach(s.Suite), answers: make(map[string]string), unreached: make(map[string]bool)}
	a := s.selection.Analysis
	// Only a listing shows whether a pattern's later levels match anything.
	needsLeaves := strings.Contains(j.Selection.Bench.Text, "/")
	switch anyReached := slices.ContainsFunc(s.Functions, func(function string) bool { return a.Why(function) != "" }); {
	case !j.skipsUnreached():
		return
	case a.NeedsSurvey() || !anyReached && needsLeaves:
		if err := j.survey(ctx, s); err != nil {
			reason, _, _ := strings.Cut(s.Parts[0].Side.OwnPaths(err.Error()), "\n")
			s.selection = selection{Analysis: reach.Unable("the base could not be run with counters: " + reason)}
		}
	case !anyReached:
		s.selection.standIn(s.Functions)
	}
	if s.selection.Unable && ctx.Err() == nil {
		j.run.Remarks = append(j.run.Remarks, fmt.Sprintf("Every benchmark of %s was measured, since %s.", s.ImportPath, s.selection.Everything))
	}
}

// standIn lets functions that are not reached stand for whatever leaves they have.
func (sel *selection) standIn(functions []string) {
	sel.unlisted = true
	for _, function := range functions {
		sel.leaves = append(sel.leaves, benchmark.Leaf{Name: function, Outcome: result.Outcome{State: result.Runs}})
		sel.answers[function], sel.unreached[function] = "", true
	}
}

// slowFunction is the time from which a function that was surveyed, and is not reached, is not listed again.
const slowFunction = 10 * time.Millisecond

// survey runs each benchmark of the base once with counters, unless that is cached, and judges it.
func (j *job) survey(ctx context.Context, s *suite) error {
	ctx, cancel := awake.WithTimeout(ctx, awake.Until(j.deadline)/3)
	defer cancel()
	sel := &s.selection
	whole, err := j.surveyBase(ctx, s, s.Parts[0].Side.Pattern)
	if err != nil {
		return err
	}
	sel.Learn(whole.Survey)
	if sel.Everything != "" {
		return nil
	}
	sel.leaves, sel.slow = whole.Leaves, make(map[string]bool)
	for _, function := range s.Functions {
		sel.unreached[function] = sel.Why(function) == ""
	}
	for _, leaves := range distinct.Group(whole.Leaves, func(leaf benchmark.Leaf) string { return benchname.Function(leaf.Name) }) {
		function, seen := benchname.Function(leaves[0].Name), whole
		if !slices.Contains(s.Functions, function) {
			return fmt.Errorf("its TestMain runs %s, which is no function of its tests", function)
		}
		if sel.MayReuse(function, whole.Survey) {
			alone, _ := benchname.ParsePattern(benchname.Quote(function)) // which is valid
			seen, err = j.surveyBase(ctx, s, alone)
			if err != nil {
				return err
			}
		}
		cost := whole.Setup[function]
		sel.unreached[function] = true
		for _, leaf := range leaves {
			sel.answers[leaf.Name] = sel.judge(leaf, seen)
			sel.unreached[function] = sel.unreached[function] && sel.answers[leaf.Name] == ""
			cost += leaf.Cost
		}
		sel.slow[function] = cost >= slowFunction
	}
	return nil
}

func (sel *selection) judge(leaf benchmark.Leaf, seen benchmark.Surveyed) string {
	ended := func(other benchmark.Leaf) bool {
		return other.Name == leaf.Name && other.Outcome.State == leaf.Outcome.State
	}
	if leaf.Outcome.State.Broken() || !slices.ContainsFunc(seen.Leaves, ended) {
		return "it failed when it was run with counters"
	}
	return sel.Seen(leaf.Name, seen.Survey)
}

// surveyBase returns the survey of some of a suite's benchmarks.
func (j *job) surveyBase(ctx context.Context, s *suite, pattern benchname.Pattern) (surveyed benchmark.Surveyed, err error) {
	base := s.Parts[0]
	files, err := s.selection.Counters()
	if err != nil {
		return surveyed, err
	}
	key := j.ws.SurveyKey(base, files, pattern.Text, j.listingFill().String())
	if j.ws.Cache.GetJSON(key, j.ws.Scratch, &surveyed) {
		return surveyed, nil
	}
	j.ws.Progress.Status("surveying " + s.ImportPath)
	if s.counted == nil {
		built, err := j.ws.BuildCounted(ctx, base, files)
		if err != nil {
			return surveyed, err
		}
		s.counted = &benchmark.Binary{Binary: *built, Fill: j.listingFill()}
	}
	surveyed, err = s.counted.Survey(ctx, pattern)
	if err == nil && surveyed.Teardown != "" {
		err = errors.New(surveyed.Teardown)
	}
	// A failure may not last.
	if err == nil && !slices.ContainsFunc(surveyed.Leaves, benchmark.Leaf.Broken) {
		j.ws.Cache.PutJSON(key, j.ws.Scratch, surveyed)
	}
	return surveyed, err
}

// why returns why a leaf is reached, or nothing if it is not.
func (sel *selection) why(name string) string {
	if why, known := sel.answers[name]; known || sel.unlisted {
		return why
	}
	return cmp.Or(sel.Why(benchname.Function(name)), "the base did not have it when it was run with counters")
}

// needsNoBinaries reports whether nothing of a suite is to be run.
func (j *job) needsNoBinaries(s *suite) bool {
	reached := func(function string) bool { return !s.selection.unreached[function] }
	return j.Selection.Unreached == Skip && !slices.ContainsFunc(s.Functions, reached)
}

// spare returns the functions that a listing can take from the survey.
func (j *job) spare(s *suite) map[string]bool {
	sel, spare := &s.selection, make(map[string]bool)
	for function, slow := range sel.slow {
		if slow && sel.unreached[function] && !sel.Feeds(function) && j.Selection.Unreached == Skip {
			spare[function] = true
		}
	}
	return spare
}

// takeSurveyed gives each side of a suite the leaves that its selection knows of, in place of a listing.
func (s *suite) takeSurveyed() {
	for _, p := range s.parts {
		p.listing.Leaves = s.selection.leaves
	}
	s.listed = true
}

// withSurveyed returns some leaves together with the survey's of the spare functions that they lack, in order.
func (s *suite) withSurveyed(leaves []benchmark.Leaf, spare map[string]bool) []benchmark.Leaf {
	listed := make(map[string]bool)
	for _, leaf := range leaves {
		listed[benchname.Function(leaf.Name)] = true
	}
	order := make(map[string]int)
	for i, function := range s.Functions {
		order[function] = i
	}
	all := slices.Clone(leaves)
	for _, leaf := range s.selection.leaves {
		if function := benchname.Function(leaf.Name); spare[function] && !listed[function] {
			all = append(all, leaf)
		}
	}
	if len(all) > len(leaves) {
		slices.SortStableFunc(all, func(a, b benchmark.Leaf) int {
			return order[benchname.Function(a.Name)] - order[benchname.Function(b.Name)]
		})
	}
	return all
}

// markReach records whether the edit reaches a benchmark, given its leaf on each side.
func (j *job) markReach(s *suite, b *result.Benchmark, m match) {
	if !j.skipsUnreached() {
		return
	}
	b.Reached = s.selection.why(m.name())
	state := m[0].Outcome.State
	alike := !slices.ContainsFunc(m, func(leaf benchmark.Leaf) bool { return leaf.Outcome.State != state })
	if b.Reached != "" || !alike || state.Broken() {
		return
	}
	if state == result.Runs {
		b.Unreached, b.Identical = true, s.selection.Identical
	}
	if j.Selection.Unreached == Skip {
		b.End, b.Unlisted = "", s.selection.unlisted
	}
}
