package experiment

import (
	"context"
	"errors"
	"os/exec"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/store/shard"
	"github.com/tare/tare/internal/subject/gotest"
)

// A Stage is the sides, built and ready to record.
type Stage struct {
	Run     *result.Run // its title, sides, machine, remarks and warnings
	Targets []*Target
	Scratch string // a folder that goes when the stage does
}

// A Target is one leaf benchmark or one whole program, on every side.
type Target struct {
	Benchmark *result.Benchmark // its package, name, procs and outcomes

	// Program says that it is a main package, and that an operation is one run.
	Program bool
	// Edited says that head changed the benchmark's own source. If Benchmark.Grafted
	// is set, head's version runs on every side.
	Edited bool

	Probes []*Probe // by side; nil where it does not run
}

// A Probe runs a target on one side.
type Probe struct {
	Binary  string
	Go      *gotest.Go // nil for a prebuilt binary
	Package gotest.Package

	job       *job
	side      int
	suite     *suite
	benchmark *result.Benchmark
}

// Inspect makes the sides as Run does, but able to record profiles and traces, and
// calls use while they exist and the machine is reserved. Under a time limit, use
// should see to that itself: only ctx ends a recording.
func Inspect(ctx context.Context, opts Options, use func(*Stage) error) error {
	if len(opts.Commands) > 0 {
		return errors.New("only a program that tare builds can be recorded; name its main package with -main")
	}
	opts.MaxTime, opts.Plain, opts.Shard = 0, false, shard.Spec{}
	j := newJob(opts)
	j.recording = true
	return j.do(ctx, j.findSuites, j.runTests, j.prepare, j.choose, func(ctx context.Context) error {
		j.conclude(ctx)
		stage := &Stage{Run: j.run, Scratch: j.scratch}
		for _, s := range j.suites {
			for _, b := range s.benchmarks {
				stage.Targets = append(stage.Targets, j.target(s, b))
			}
		}
		j.run.Benchmarks = nil
		return use(stage)
	})
}

func (j *job) target(s *suite, b *result.Benchmark) *Target {
	b.End = ""
	t := &Target{Benchmark: b, Program: j.whole, Probes: make([]*Probe, len(s.parts))}
	for i, p := range s.parts {
		if b.Outcomes[i].State != result.Runs {
			continue
		}
		t.Probes[i] = &Probe{Binary: p.binary.Path, Go: p.goCmd, Package: p.pkg, job: j, side: i, suite: s, benchmark: b}
		e := s.edits[benchname.Function(p.leaves[b].Name)]
		t.Edited = t.Edited || e.grafted || len(e.warnings) > 0
		if !j.whole && !p.binary.Hooked {
			j.run.Warn("set-up-recorded", "the binaries are as go test builds them, so what is recorded includes the benchmarks' set-up",
				"name revisions or packages, which tare can build to leave set-up out")
		}
	}
	return t
}

// OwnPath returns a path in the side's copy of the source as the user's own.
func (p *Probe) OwnPath(file string) string { return p.job.ownPaths(p.side, file) }

// Command returns the go command with the side's folder and environment. Its
// build flags are in Go.Flags.
func (p *Probe) Command(args ...string) *exec.Cmd { return p.Go.Command(args...) }

// Record runs the target in a fresh process. If it fails or hangs there, the error
// is a *result.Outcome.
func (p *Probe) Record(ctx context.Context, r result.Recording) (sample *result.Sample, err error) {
	part, setProcs := p.suite.parts[p.side], len(p.job.CPU) > 0
	if p.job.whole {
		sample, err = programProcess{*part.command, setProcs}.at(p.benchmark).Record(ctx, r)
	} else {
		sample, err = p.recordBenchmark(ctx, r)
	}
	if o, ok := errors.AsType[*result.Outcome](err); ok {
		o.Reason, o.Output = p.OwnPath(o.Reason), p.OwnPath(o.Output)
	}
	return sample, err
}

// recordBenchmark runs a benchmark by itself or, if it fails so, after those before it.
func (p *Probe) recordBenchmark(ctx context.Context, r result.Recording) (*result.Sample, error) {
	part := p.suite.parts[p.side]
	name := part.leaves[p.benchmark].Name
	var procs int
	if len(p.job.CPU) > 0 {
		procs = p.benchmark.Procs
	}
	sample, err := part.binary.Process([]string{name}, p.suite.primers()).Record(ctx, name, procs, r)
	outcome, _ := errors.AsType[*result.Outcome](err)
	earlier := p.suite.earlier(part, name)
	if outcome == nil || outcome.State == result.Hung || len(earlier) == 0 {
		return sample, err
	}
	return part.binary.ProcessAfter(earlier, name).Record(ctx, name, procs, r)
}
