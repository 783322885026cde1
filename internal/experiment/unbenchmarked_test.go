package experiment

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/workspace"
)

// prepared compares the working tree with HEAD up to the first sample, and returns the job.
func (l *lab) prepared(t *testing.T, sampling measure.Options) *job {
	all, _ := benchname.ParsePattern(".")
	plan := Plan{
		Sides:     workspace.Spec{Dir: l.Path, Base: "HEAD", Graft: true},
		Selection: Selection{Targets: workspace.Targets{Bench: all}, Unreached: Skip},
		Method:    measure.Settings{Sampling: sampling, OneLayout: true},
		Checks:    Checks{Coverage: true},
	}
	ws, err := plan.workspace(t.Context(), workspace.Environment{Cache: l.cache, Progress: &l.progress})
	if err != nil {
		t.Fatal(err)
	}
	j := newJob(ws, plan, awake.Now())
	if err := ws.Use(t.Context(), func() error { return j.take(t.Context(), j.find, j.prepare, j.choose, j.findUnbenchmarked) }); err != nil {
		t.Fatal(err)
	}
	return j
}

func TestLateBranchIsMet(t *testing.T) {
	l := newLab(t)
	l.commitArchive(t, "late")
	j := l.prepared(t, measure.Options{Budget: time.Hour})
	var unrun []string
	for _, site := range j.run.Unbenchmarked {
		unrun = append(unrun, fmt.Sprint(site.Function, ":", site.Line))
	}
	if want := []string{"m.unused:26"}; !slices.Equal(unrun, want) {
		t.Errorf("%q did not run, want %q", unrun, want)
	}
	// Each iteration takes a millisecond or more, so go test runs 1,200 at most.
	if late := j.benchmarks()[1].Late; late < 1300 {
		t.Errorf("the long rounds are to have %d iterations", late)
	}
}

func TestMostEditedComesFirst(t *testing.T) {
	l := newLab(t)
	l.commitArchive(t, "late")
	j := l.prepared(t, measure.Options{Iterations: 1})
	for _, p := range j.suites[0].parts {
		p.listing.Startup = 0 // on a busy machine, a slow one would put both in one group
	}
	var order []*result.Benchmark
	for _, g := range j.groups(j.suites[0], false) {
		order = append(order, g.Benchmarks...)
	}
	if len(order) != 2 || order[0].Name != "Put" {
		t.Errorf("%d benchmarks are measured, and %s first", len(order), order[0].Name)
	}
	// With a fixed count, nothing runs longer.
	if !slices.ContainsFunc(j.run.Unbenchmarked, func(s result.Site) bool { return s.Function == "m.put" && s.Branch && s.Line == 11 }) {
		t.Errorf("the compaction is not among %v", j.run.Unbenchmarked)
	}
}
