package ab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tare/tare/internal/gotest"
)

// runTests runs the tests of every side, if asked. A head that fails them is
// not worth measuring.
func (j *job) runTests(ctx context.Context) error {
	if j.Tests == "" {
		return nil
	}
	for i, side := range j.sides {
		j.Progress.Status("testing " + side.String())
		err := j.testSide(ctx, i)
		failure, failed := errors.AsType[*gotest.CommandError](err)
		switch {
		case err == nil:
		case !failed:
			return err
		case strings.Contains(failure.Output, "[build failed]") || strings.Contains(failure.Output, "[setup failed]"):
			return j.buildError(i, err)
		default:
			j.Progress.Say(j.ownPaths(i, failure.Output))
			if j.isBase(i) {
				j.run.Warn(j.describe(i)+" fails its tests", "if it gives wrong answers, its speed may be no fair mark: choose another with -base")
				continue
			}
			j.run.Broken = true
			j.run.Remarks = append(j.run.Remarks, "Nothing was measured, because a head fails its tests.")
			j.run.Warn(j.describe(i)+" fails its tests", "mend them, or measure anyway by leaving out -test and -run")
			return nil
		}
	}
	j.tested = true
	return nil
}

// checkTeardown reports a test binary that failed after its benchmarks had passed,
// as a TestMain that looks for leaked goroutines makes it.
func (j *job) checkTeardown(s *suite) {
	failure := func(p *part) string {
		if p == nil {
			return ""
		}
		return p.listing.Teardown
	}
	for i, p := range s.parts {
		if failure(p) != "" {
			j.run.Warn(fmt.Sprintf("in %s %s fails after its benchmarks have run: %s", j.describe(i), s.importPath, failure(p)),
				"go test -run '^$' -bench . shows the whole message")
			j.run.Broken = j.run.Broken || j.Single || i > 0 && failure(s.parts[0]) == ""
		}
	}
}

func (j *job) testSide(ctx context.Context, i int) error {
	var commands []*gotest.Go
	packages := make(map[*gotest.Go][]string)
	for _, s := range j.suites {
		switch p := s.parts[i]; {
		case p == nil || p.goCmd == nil && j.whole:
		case p.goCmd == nil:
			return p.binary.Test(ctx, j.Tests)
		case len(p.pkg.TestFiles()) > 0:
			if packages[p.goCmd] == nil {
				commands = append(commands, p.goCmd)
			}
			packages[p.goCmd] = append(packages[p.goCmd], p.pkg.ImportPath)
		}
	}
	for _, g := range commands {
		if err := g.Test(ctx, j.Tests, packages[g], j.Args); err != nil {
			return err
		}
	}
	return nil
}
