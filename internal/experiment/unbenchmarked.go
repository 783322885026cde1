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
	"github.com/tare/tare/internal/workspace"
	"github.com/tare/tare/internal/workspace/reach"
)

// A coverage is the last head's binary of a suite, with a counter at each edited site that it holds.
type coverage struct {
	binary *benchmark.Binary // nil if there is none
	sites  []int             // by counter, an index of the workspace's Sites

	// shares holds the part of its time that each benchmark spends in edited functions.
	shares map[*result.Benchmark]float64
}

func (j *job) findsUnbenchmarked() bool {
	return j.Checks.Coverage && j.Earlier == nil && j.ws.ComparesRevisions()
}

// buildCoverage builds that of a suite, if it has both sites and something to measure.
func (j *job) buildCoverage(ctx context.Context, s *suite) {
	if !j.findsUnbenchmarked() || len(s.compared()) == 0 {
		return
	}
	indices := j.ws.SitesOf(s.Suite)
	if len(indices) == 0 {
		return
	}
	var sites []reach.Site
	for _, i := range indices {
		sites = append(sites, j.ws.Sites[i])
	}
	files, err := reach.Instrument(sites)
	if err != nil {
		j.giveUpCoverage(s, indices, err)
		return
	}
	built, err := j.ws.BuildCounted(ctx, s.head().Part, files)
	if err != nil {
		j.giveUpCoverage(s, indices, err)
		return
	}
	binary := &benchmark.Binary{Binary: *built, Probe: new(benchmark.Probe)}
	s.coverage = coverage{binary: binary, sites: indices, shares: make(map[*result.Benchmark]float64)}
}

// giveUpCoverage keeps some sites from being called unbenchmarked, since nothing is known of them.
func (j *job) giveUpCoverage(s *suite, sites []int, err error) {
	for _, i := range sites {
		j.ran[i] = true
	}
	reason, _, _ := strings.Cut(s.head().Side.OwnPaths(err.Error()), "\n")
	j.run.Warn("coverage-unknown", fmt.Sprintf("tare cannot tell which of the edited code the benchmarks of %s run: %s", s.ImportPath, reason),
		"go test -run '^$' -bench . -coverprofile shows that")
}

// editedShare returns the largest share that any of some benchmarks has.
func (s *suite) editedShare(benchmarks []*result.Benchmark) (share float64) {
	for _, b := range benchmarks {
		share = max(share, s.coverage.shares[b])
	}
	return share
}

func (s *suite) head() *part { return s.parts[len(s.parts)-1] }

// compared returns the benchmarks that are to be measured, and that the last head runs.
func (s *suite) compared() []*result.Benchmark {
	return slices.DeleteFunc(slices.Concat(s.benchmarks, s.elsewhere), func(b *result.Benchmark) bool {
		return b.Unreached || b.Scenario || b.Outcomes[len(b.Outcomes)-1].State != result.Runs
	})
}

// coverageShare is the part of the time that is left, under a limit, which finding what is unbenchmarked may take.
const coverageShare = 5

// findUnbenchmarked runs the chosen benchmarks with counters, and records the sites that none of them passed.
func (j *job) findUnbenchmarked(ctx context.Context) error {
	// What a scenario starts is known only to the run that measures it.
	scenarioElsewhere := func(s *suite) bool {
		return slices.ContainsFunc(s.elsewhere, func(b *result.Benchmark) bool { return b.Scenario })
	}
	if !j.findsUnbenchmarked() || j.unlisted() || slices.ContainsFunc(j.suites, scenarioElsewhere) {
		return nil
	}
	limited, cancel := awake.WithTimeout(ctx, awake.Until(j.deadline)/coverageShare)
	defer cancel()
	for _, s := range j.suites {
		if s.coverage.binary == nil {
			continue
		}
		j.ws.Progress.Status("finding what runs of the edit in " + s.ImportPath)
		if err := j.runBriefly(limited, s); err != nil && ctx.Err() == nil {
			j.giveUpCoverage(s, s.coverage.sites, err)
		}
	}
	for _, s := range j.suites {
		j.runLonger(limited, s)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	j.run.Unbenchmarked = []result.Site{}
	for i, site := range j.ws.Sites {
		if !j.ran[i] {
			site.File = j.ws.UserPath(site.File)
			j.run.Unbenchmarked = append(j.run.Unbenchmarked, site.Site)
		}
	}
	j.pointToOtherModules()
	return nil
}

// pointToOtherModules warns if the benchmarks that some edits lack may lie in a module that was left out by default.
func (j *job) pointToOtherModules() {
	if len(j.run.Unbenchmarked) == 0 || len(j.Selection.Patterns) > 0 && !slices.Equal(j.Selection.Patterns, []string{"./..."}) {
		return
	}
	if advice := workspace.Elsewhere(j.ws.Dir, j.ws.Patterns, j.ws.Bench); advice != "" {
		j.run.Warn("other-modules", "no benchmark ran some of the edits, and those of other modules were left out", advice)
	}
}

// runBriefly runs each benchmark of a suite as its listing did, and times its edited functions.
func (j *job) runBriefly(ctx context.Context, s *suite) error {
	head := s.head()
	for _, siblings := range distinct.Group(s.compared(), func(b *result.Benchmark) string { return benchname.Function(b.Name) }) {
		process := s.coverage.binary.Process([]string{head.leaves[siblings[0]].Name}, s.prerequisites)
		for _, b := range siblings {
			sample, probe, err := j.runCounted(ctx, s, process, b, result.Request{N: max(head.leaves[b].N, 1), TimeEdits: true})
			if err != nil {
				process.Close(ctx)
				return fmt.Errorf("%s %w", b.Name, err)
			}
			s.coverage.shares[b] = min(float64(probe.Edited)/float64(max(sample.Wall, 1)), 1)
		}
		process.Close(ctx)
	}
	return nil
}

// runCounted runs a benchmark in a process of the suite's coverage or, if it fails there, after those before it.
func (j *job) runCounted(ctx context.Context, s *suite, process *benchmark.Process, b *result.Benchmark, request result.Request) (
	*result.Sample, benchmark.Probe, error) {
	head, probe := s.head(), s.coverage.binary.Probe
	name := head.leaves[b].Name
	request.Procs = j.chosenProcs(b.Procs)
	sample, err := process.Run(ctx, name, request)
	if _, failed := errors.AsType[*result.Outcome](err); failed {
		ordered := s.coverage.binary.ProcessAfter(head.earlier(name), name)
		defer ordered.Close(ctx)
		sample, err = ordered.Run(ctx, name, request)
	}
	for _, stretch := range probe.Survey {
		for _, counter := range stretch.Counters {
			j.ran[s.coverage.sites[counter]] = true
		}
	}
	probe.Survey = nil
	return sample, *probe, err
}

// unrun counts the sites that a benchmark might come to, and that have not run.
func (j *job) unrun(s *suite, b *result.Benchmark) (n int) {
	function := benchname.Function(s.head().leaves[b].Name)
	for _, i := range s.coverage.sites {
		if !j.ran[i] && s.selection.MayRun(function, j.ws.Sites[i]) {
			n++
		}
	}
	return n
}

// The search for sites that come late gets one benchmark's budget for every benchmarksPerBudget that are measured.
const benchmarksPerBudget = 10

// runLonger gives the benchmarks that might come to a site more iterations in which to do so, those
// that spend most time in edited functions first.
func (j *job) runLonger(ctx context.Context, s *suite) {
	if s.coverage.binary == nil {
		return
	}
	waiting, budget := s.compared(), j.Method.Sampling.Budget
	slices.SortStableFunc(waiting, func(a, b *result.Benchmark) int { return cmp.Compare(s.coverage.shares[b], s.coverage.shares[a]) })
	end := awake.Now().Add(budget * time.Duration(max(len(waiting)/benchmarksPerBudget, 1)))
	for ctx.Err() == nil && awake.Until(end) > 0 {
		waiting = slices.DeleteFunc(waiting, func(b *result.Benchmark) bool { return j.unrun(s, b) == 0 })
		if len(waiting) == 0 {
			return
		}
		j.meetSites(ctx, s, waiting[0], min(awake.Until(end)/time.Duration(len(waiting)), budget))
		waiting = waiting[1:]
	}
}

const (
	// Each run of the search has up to searchGrowth times the iterations of the last.
	searchGrowth = 20
	mostSearched = 1e9 // iterations, as under go test

	// A long round goes on for lateMargin times the iterations after which a site was met, since those are only estimated.
	lateMargin = 1.25
)

// meetSites runs a benchmark at growing counts: up to go test's, and beyond that if the time allows.
func (j *job) meetSites(ctx context.Context, s *suite, b *result.Benchmark, allowed time.Duration) {
	leaf, sampling := s.head().leaves[b], j.Method.Sampling
	usual, start := sampling.GoTestCount(leaf.Timed), awake.Now()
	fixed := sampling.Iterations > 0 || sampling.Length > 0
	for n, most := max(leaf.N, 1), usual; j.unrun(s, b) > 0 && n < most; {
		n = min(n*searchGrowth, most)
		before := j.unrun(s, b)
		// A fresh process counts from the start, as that of a long round will.
		process := s.coverage.binary.Process([]string{leaf.Name}, s.prerequisites)
		sample, probe, err := j.runCounted(ctx, s, process, b, result.Request{N: n})
		process.Close(ctx)
		if err != nil {
			return // it may not work for so many iterations
		}
		late := min(int(lateMargin*float64(n)*float64(probe.Latest)/float64(sample.Total)), n)
		if j.unrun(s, b) < before && late > usual {
			b.Late = late
		}
		if !fixed {
			left := allowed - awake.Since(start)
			most = max(usual, int(min(float64(n)*float64(left)/float64(sample.Total), mostSearched)))
		}
	}
}
