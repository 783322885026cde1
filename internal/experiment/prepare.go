package experiment

import (
	"context"
	"fmt"
	"slices"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/workspace"
)

// prepare builds and lists the suites, and pairs their benchmarks across the
// sides. Under a time limit it keeps half for measuring.
func (j *job) prepare(ctx context.Context) error {
	if j.programs() {
		return j.preparePrograms(ctx)
	}
	j.suites = slices.DeleteFunc(j.suites, func(s *suite) bool { return len(s.Functions) == 0 })
	defer j.startVet(ctx)()
	// A count asks for samples of everything, and a recording is not a comparison.
	if j.Method.Sampling.Count == 0 && j.hook != workspace.Recording {
		j.ws.FindIdentical(ctx)
	}
	measurable := func(b *result.Benchmark) bool { return comparisons(b) > 0 }
	for _, s := range j.suites {
		if awake.Until(j.deadline) < j.MaxTime/2 && slices.ContainsFunc(j.benchmarks(), measurable) {
			return nil
		}
		if err := j.ws.Build(ctx, s.Suite, j.hook); err != nil {
			return err
		}
		j.ws.Progress.Status("listing " + s.ImportPath)
		if err := j.list(ctx, s); err != nil {
			return err
		}
		if err := j.pair(s); err != nil {
			return err
		}
	}
	if len(j.benchmarks()) == 0 && !j.unlisted() {
		return j.noMatch(ctx, j.ws.Sides[0].Pattern)
	}
	return j.checkRivals(ctx)
}

// checkTeardown reports a test binary that failed after its benchmarks had passed,
// as a TestMain that looks for leaked goroutines makes it.
func (j *job) checkTeardown(s *suite) {
	for i, p := range s.parts {
		failure := p.listing.Teardown
		if failure != "" {
			message := fmt.Sprintf("in %s %s fails after its benchmarks have run: %s", p.Side.Describe(), s.ImportPath, failure)
			j.run.Warn("teardown-fails", message, "go test -run '^$' -bench . shows the whole message")
			j.run.Broken = j.run.Broken || j.Sides.Single || i > 0 && s.parts[0].listing.Teardown == ""
		}
	}
}
