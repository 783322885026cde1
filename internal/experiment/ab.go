// Package experiment makes the sides of a comparison, builds and lists their benchmarks or
// programs, and has the engine measure them. That is the workflow of tare ab and,
// with a single side, of tare run. Inspect lends the same sides to other workflows.
package experiment

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"time"

	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/store/shard"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/host"
	"github.com/tare/tare/internal/sys/lock"
	"github.com/tare/tare/internal/workspace/checkout"
)

// Options say what to compare, and how.
type Options struct {
	Name    string   // of the command, for those who wait for the machine
	Dir     string   // the working directory
	Targets []string // package patterns, or test binaries
	Outputs []string // the files for reports, which are no edits to the source

	Single bool // there is nothing to compare: the only side is a head

	Base  string   // a revision or a test binary; empty to choose
	Heads []string // likewise

	// Donor, if not empty, is a revision that is not measured, and whose version of
	// each benchmark is grafted onto every side. The others must be revisions too.
	Donor string

	Tags                 string // for every side that is built
	BaseFlags, HeadFlags []string
	BaseEnv, HeadEnv     []string

	// Prepare, if not empty, is a shell command that makes a side's ignored sources in
	// place of go generate. It runs in the side's counterpart of PrepareDir.
	Prepare, PrepareDir string
	CopySize            int64 // the most ignored data to copy for a side; zero for the default

	Bench  benchname.Pattern
	Rivals []benchname.Pattern // if any, these are the sides, the first being the base
	CPU    []int               // values of GOMAXPROCS; none for go test's default
	Args   []string            // for the test binaries
	Tests  string              // if not empty, the pattern of tests to run first

	// Of the benchmarks that Bench selects, some must match each of Required. Those
	// for which Keep, if not nil, is true are divided among the shards.
	Required []benchname.Pattern
	Keep     func(*result.Benchmark) bool
	Shard    shard.Spec
	Passes   int // the runs that share one report's confidence, if more than this

	Main      bool          // the targets are main packages, to be run whole with Args
	GuessMain bool          // so is one named main package that has no benchmarks
	Commands  []CommandLine // in place of targets
	Stdin     string        // the file that a whole program reads; - for tare's own input

	Graft     bool // run head's version of each benchmark on every side
	Vet       bool // put the findings of package lint on the rows
	OneLayout bool // link no other, though the hook stays
	Plain     bool // take turns on the binaries as built

	Sampling   measure.Options
	Tolerance  float64
	Directions map[string]metric.Direction
	Timeout    time.Duration // for one sample
	MaxTime    time.Duration // for everything; zero for no limit

	Cache     *cache.Cache
	CacheSize int64
	Progress  Progress
}

// Only returns o narrowed to one benchmark or program of an earlier run with o.
func (o Options) Only(b *result.Benchmark) Options {
	o.Keep = func(other *result.Benchmark) bool {
		return other.Package == b.Package && other.Name == b.Name && other.Procs == b.Procs
	}
	o.Bench, o.Required, o.Shard = benchname.Exactly(b), nil, shard.Spec{}
	return o
}

// Progress is told what is going on.
type Progress interface {
	// Status describes the work of the moment, and replaces the last status.
	Status(text string)
	// Say gives a line that should stay.
	Say(text string)
}

// A job is one run of the workflow.
type job struct {
	Options
	run       *result.Run
	sides     []*side
	suites    []*suite
	names     []string // every benchmark seen, for suggestions
	scratch   string
	childEnv  []string
	hasDonor  bool      // the last side is the donor
	whole     bool      // the suites are programs
	recording bool      // binaries are built to record
	services  bool      // the suites are main packages that the caller runs
	lacking   bool      // a side did not build, perhaps for want of generated sources
	generated bool      // the sides have run their generators
	tested    bool      // the tests have run to their end
	started   time.Time // on the awake clock, as is the deadline
	deadline  time.Time // zero if there is none
}

func newJob(opts Options) *job {
	j := &job{Options: opts, started: awake.Now(), run: &result.Run{
		Version: result.Version,
		Args:    opts.Args,
		Started: time.Now(),
		Seed:    rand.Uint64(),
		Rules:   result.Rules{Tolerance: opts.Tolerance, Directions: make(map[string]metric.Direction)},
	}}
	j.CopySize = cmp.Or(j.CopySize, checkout.DefaultLimit)
	maps.Copy(j.run.Rules.Directions, opts.Directions)
	return j
}

// Run measures the sides. If ctx ends or the time limit passes first, it returns
// what it knows, with the rest marked as cut. With an error it still returns the
// run if anything had been measured.
func Run(ctx context.Context, opts Options) (*result.Run, error) {
	j := newJob(opts)
	if opts.MaxTime > 0 {
		j.deadline = j.started.Add(opts.MaxTime)
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, opts.MaxTime)
		defer cancel()
	}
	err := j.do(ctx, j.findSuites, j.runTests, j.prepare, j.choose, j.measure)
	switch {
	case ctx.Err() == nil:
	case len(j.suites) > 0 && (j.Tests == "" || j.tested):
		err = nil
	case !awake.Expired(ctx):
		return nil, ctx.Err()
	default:
		return nil, fmt.Errorf("-max-time %v passed while waiting, reading the source or running tests; allow more", opts.MaxTime)
	}
	if err != nil && !j.began() {
		return nil, err
	}
	j.conclude(ctx)
	return j.run, err
}

// do chooses the sides, and takes the steps with the machine reserved and a scratch folder.
func (j *job) do(ctx context.Context, steps ...func(context.Context) error) error {
	if err := j.chooseSides(ctx); err != nil {
		return err
	}
	// Building would disturb another run's samples, so it too waits its turn.
	hold, err := lock.Acquire(ctx, "tare "+j.Name, func(ahead []lock.Holder) {
		j.Progress.Say("waiting for another measurement to finish: " + ahead[0].String())
	})
	if err != nil {
		return err
	}
	defer j.release(hold)
	if hold.Unrecovered != nil {
		j.run.Warn("settings-not-restored", "a run that crashed left the machine's settings changed: "+hold.Unrecovered.Error(), "restore them with sudo tare lock -restore")
	}
	j.run.Machine = host.Describe(os.DirFS("/"))
	j.childEnv = []string{hold.Env()}

	scratch, err := j.Cache.Scratch()
	if err != nil {
		return fmt.Errorf("make a scratch folder: %w", err)
	}
	// Whatever cannot be removed now, the next run clears.
	defer scratch.Remove()
	defer j.Cache.Trim(j.CacheSize)
	j.scratch = scratch.Dir

	before := j.checkpoint()
	err = j.take(ctx, steps)
	if !j.mayLackSources(ctx, err) {
		return err
	}
	if err := j.startAgain(ctx, before); err != nil {
		return err
	}
	return j.take(ctx, steps)
}

func (j *job) take(ctx context.Context, steps []func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil || j.run.Broken {
			return err
		}
	}
	return nil
}

func (j *job) release(hold *lock.Hold) {
	if err := hold.Release(); err != nil {
		j.run.Warn("lock-lost", "the machine may not have been reserved throughout: "+err.Error(), "measure again if another measurement could have run meanwhile")
	}
}

// began reports whether any benchmark has been sampled.
func (j *job) began() bool {
	for _, s := range j.suites {
		for _, b := range s.benchmarks {
			if len(b.Rounds) > 0 {
				return true
			}
		}
	}
	return false
}

// conclude completes the record of the run.
func (j *job) conclude(ctx context.Context) {
	j.dropDonor()
	for _, s := range j.sides {
		j.run.Sides = append(j.run.Sides, s.Side)
	}
	cut, testsFailed := ctx.Err() != nil, j.run.Broken
	for _, s := range j.suites {
		if !testsFailed {
			s.addUnlisted(j.run.Machine.Cores)
		}
		j.checkTeardown(s)
		for _, b := range s.benchmarks {
			for i, o := range b.Outcomes {
				b.Outcomes[i].Reason, b.Outcomes[i].Output = j.ownPaths(i, o.Reason), j.ownPaths(i, o.Output)
			}
			j.warnIfEmpty(b)
			// A program that exits with an error has failed, even if the base's does too.
			j.run.Broken = j.run.Broken || j.whole && b.Outcomes[len(b.Outcomes)-1].State.Broken()
			cut = cut || b.End == result.Cut
		}
		j.run.Benchmarks = append(j.run.Benchmarks, s.benchmarks...)
	}
	j.warnIfNothingChanged()
	if j.OneLayout && !j.Plain {
		j.run.Remarks = append(j.run.Remarks, "With -layouts=false, the intervals leave out the effect of where the code lies.")
	}
	if cut && j.MaxTime > 0 && (ctx.Err() == nil || awake.Expired(ctx)) {
		j.run.Warn("max-time", "-max-time did not leave time for everything",
			"allow more, or narrow the run with -bench or fewer packages")
	}
	j.run.Seconds = awake.Since(j.started).Seconds()
}
