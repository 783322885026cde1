package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject/gotest"
	"github.com/tare/tare/internal/sys/awake"
)

// prepare builds and lists the suites, and pairs their benchmarks across the
// sides. Under a time limit it keeps half for measuring.
func (j *job) prepare(ctx context.Context) error {
	if j.whole {
		return j.preparePrograms(ctx)
	}
	j.suites = slices.DeleteFunc(j.suites, func(s *suite) bool { return len(s.functions) == 0 })
	defer j.startVet(ctx)()
	j.findIdentical(ctx)
	var hooked []*gotest.Go
	for _, s := range j.suites {
		if j.MaxTime > 0 && j.listedSome() && awake.Until(j.deadline) < j.MaxTime/2 {
			return nil
		}
		j.Progress.Status("building " + s.importPath)
		for _, p := range s.parts {
			if p != nil && p.goCmd != nil && !j.Plain && !slices.Contains(hooked, p.goCmd) {
				if !slices.ContainsFunc(hooked, p.goCmd.HookLike) {
					j.hook(ctx, p.goCmd)
				}
				hooked = append(hooked, p.goCmd)
			}
		}
		// Heads come first, so that none is grafted unless it compiles.
		for i := range slices.Backward(s.parts) {
			if err := j.build(ctx, s, i); err != nil {
				return err
			}
		}
		j.Progress.Status("listing " + s.importPath)
		if err := j.list(ctx, s); err != nil {
			return err
		}
		if err := j.pair(s); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(j.suites, func(s *suite) bool { return len(s.benchmarks) > 0 || !s.listed }) {
		return j.noMatch(ctx, j.sides[0].pattern)
	}
	return j.checkRivals(ctx)
}

// listedSome reports whether there is anything to measure yet.
func (j *job) listedSome() bool {
	return slices.ContainsFunc(j.suites, func(s *suite) bool {
		return slices.ContainsFunc(s.benchmarks, func(b *result.Benchmark) bool { return comparisons(b) > 0 })
	})
}

func (j *job) hook(ctx context.Context, g *gotest.Go) {
	hook := g.Hook
	if j.recording {
		hook = func(ctx context.Context) error { return g.HookRecorder(ctx) }
	}
	if err := hook(ctx); err != nil && ctx.Err() == nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		j.run.Warn("no-hook", fmt.Sprintf("with %s, samples are slower and allocations are rounded down: %s", g.Version, reason),
			"upgrade tare if that Go is newer than it; -plain asks for this method and gives no warning")
	}
}

// build makes the test binary of one side of a suite, if it has anything to run.
func (j *job) build(ctx context.Context, s *suite, i int) error {
	p := s.parts[i]
	if p == nil || p.binary != nil || j.hasDonor && i == len(j.sides)-1 {
		return nil
	}
	if err := j.graft(ctx, s, i); err != nil {
		return j.buildError(i, err)
	}
	if len(p.functions) == 0 {
		return nil
	}
	start := awake.Now()
	binary, err := p.goCmd.Build(ctx, p.pkg)
	if err != nil {
		return j.buildError(i, err)
	}
	j.sides[i].BuildSeconds += awake.Since(start).Seconds()
	j.adopt(i, p, binary)
	return nil
}

// adopt makes binary the one that p runs.
func (j *job) adopt(i int, p *part, binary *gotest.Binary) {
	binary.Args, binary.Timeout = j.Args, j.Timeout
	p.binary = binary
	j.sides[i].Go = binary.GoVersion
	j.sides[i].BinaryBytes += binary.Size
}

// A BuildError is a side that the go command cannot build.
type BuildError struct {
	Side    int
	message string
}

func (e *BuildError) Error() string { return e.message }

// buildError says which side the go command complained of.
func (j *job) buildError(i int, err error) error {
	if failure, ok := errors.AsType[*gotest.CommandError](err); ok {
		remedy := "mend that, or leave the package out"
		if j.isBase(i) && j.sides[0].commit != nil {
			remedy = "choose another revision with -base, or leave the package out"
		}
		if trouble := j.sides[i].trouble; trouble != "" {
			remedy = trouble + ", so mend that, or give -prepare a command that makes its ignored sources"
		}
		return &BuildError{i, fmt.Sprintf("%s does not build; %s:\n%s", j.describe(i), remedy, j.ownPaths(i, failure.Output))}
	}
	return err
}

// ownPaths rewrites the paths of a side's copy in text as the user's own.
func (j *job) ownPaths(i int, text string) string {
	if s := j.sides[i]; s.root != "" {
		return strings.ReplaceAll(text, s.root, s.repo.Root)
	}
	return text
}
