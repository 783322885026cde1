// Package gctune measures a benchmark or a program across GOGC and GOMEMLIMIT,
// and recommends a setting that is worth its memory.
package gctune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/tare/tare/internal/experiment/observe"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/host"
)

// Options say what to try, and for how long.
type Options struct {
	observe.Options // with neither Length nor N, a run is long enough for the largest heap

	Cap    uint64  // on peak resident memory; zero for none
	GOGC   []int   // to try; with Limits, nil for a plan of tare's own
	Limits []int64 // to try with each GOGC

	Rounds int           // at least so many
	Budget time.Duration // for one target; more rounds are taken while they fit
}

// A Result is the settings of one target, measured and judged.
type Result struct {
	observe.Source
	Cap    uint64
	N      int // operations in a run
	Rounds int
	Trials []*Trial // by limit, then by GOGC

	NeverCollects bool // at the default

	Verdict Verdict
	Best    *Trial // what the verdict is about
}

// A Trial is one setting.
type Trial struct {
	Setting
	State  State
	Reason string // why it is not Measured

	Times []float64 // seconds an operation, by round from the first
	Peak  uint64    // resident bytes, the most in any run

	// These are set if it has Times. Change is against the default.
	Time, Change Interval
}

// A State says how far a trial got. Only one that is Measured can be recommended.
type State string

// The states.
const (
	Measured State = "measured"
	Rare     State = "rare"    // it collected too seldom for a run to show its costs
	Stopped  State = "stopped" // it was far slower than the default
	Failed   State = "failed"
	Skipped  State = "skipped"
)

const (
	shortRun, longRun = 200 * time.Millisecond, time.Second
	mostRounds        = 40

	fewestCollections = 3
	patience          = 5 // times the default's run, and grace more
	grace             = 2 * time.Second
)

// Run tunes each target. With an error, it also returns what it had by then.
func Run(ctx context.Context, opts Options) (results []*Result, notes observe.Notes, err error) {
	notes, err = observe.Each(ctx, opts.Options, func(target observe.Target) error {
		t := &tuner{
			Options: opts, result: &Result{Source: target.Source, Cap: opts.Cap},
			record: target.Record, count: target.RecordCounting,
			status: target.Status, free: host.FreeMemory(os.DirFS("/")), seed: rand.Uint64(),
			clock: clock{awake.Now, awake.Suspended, awake.WithTimeout},
		}
		err := t.tune(ctx)
		if t.result.Verdict != "" {
			results = append(results, t.result)
		}
		return err
	})
	return results, notes, err
}

// A clock has the functions of package awake.
type clock struct {
	Now         func() time.Time
	Suspended   func() time.Duration
	WithTimeout func(context.Context, time.Duration) (context.Context, context.CancelFunc)
}

// A tuner tunes one target.
type tuner struct {
	Options
	record func(context.Context, result.Recording) (*result.Sample, error)
	count  func(context.Context, result.Recording) (*result.Sample, error) // record, and sure to count collections
	status func(string)
	seed   uint64
	free   uint64 // bytes of the machine's
	clock  clock

	result *Result
	bound  time.Duration // on one run of any setting but the default
}

func (t *tuner) tune(ctx context.Context) error {
	start := t.clock.Now()
	if err := t.pilot(ctx); err != nil {
		return err
	}
	err := t.rounds(ctx, t.Budget-t.clock.Now().Sub(start))
	if err == nil || ctx.Err() != nil && t.result.Rounds >= 2 {
		t.result.judge()
	}
	return err
}

// pilot fixes the work of a run, and tries each setting once if that is safe.
func (t *tuner) pilot(ctx context.Context) error {
	r := t.result
	first, err := t.count(ctx, result.Recording{N: t.N, Length: max(t.Length, shortRun), Env: defaultSetting().Env()})
	if err != nil {
		return err
	}
	switch {
	case !r.Program && first.HeapGoal == 0:
		return fmt.Errorf("the collections of %s cannot be counted; name its package, which tare can build to count them", r.Name)
	case first.PeakMemory == 0:
		return errors.New("this system does not tell the peak memory of a process; tune on Linux or macOS")
	}
	// A benchmark that allocates at all would collect sooner or later.
	r.NeverCollects = first.Collections == 0 && first.Values[metric.Bytes] < 1
	settings := t.plan(first.PeakMemory)
	r.N = first.N
	if !r.Program && t.N == 0 && t.Length == 0 {
		r.N = operations(first, settings)
	}

	base := &Trial{Setting: defaultSetting(), State: Measured}
	began := t.clock.Now()
	if _, err := t.run(ctx, base); err != nil {
		return err
	}
	t.bound = patience*t.clock.Now().Sub(began) + grace
	r.Trials = []*Trial{base}
	for _, s := range settings {
		trial := &Trial{Setting: s, State: Measured}
		trial.Reason = t.objection(s)
		if trial.Reason != "" {
			trial.State = Skipped
		} else if _, err := t.run(ctx, trial); err != nil {
			return err
		}
		r.Trials = append(r.Trials, trial)
	}
	slices.SortFunc(r.Trials, func(a, b *Trial) int { return compareSettings(a.Setting, b.Setting) })
	return nil
}

// operations returns how many make even the largest heap fill several times, within
// longRun. All settings get the same number, since a benchmark's cost may depend on it.
func operations(s *result.Sample, settings []Setting) int {
	allocated := s.Values[metric.Bytes] * float64(s.N)
	if allocated <= 0 {
		return s.N
	}
	var largest float64
	for _, setting := range settings {
		largest = max(largest, setting.scale(s.HeapGoal, 100))
	}
	factor := min((fewestCollections+1)*largest/allocated, float64(longRun)/float64(max(s.Wall, 1)))
	return int(min(float64(s.N)*max(factor, 1), 1e9))
}

// objection returns why s should not be run, if there is a reason.
func (t *tuner) objection(s Setting) string {
	// The trials so far rise, so the last that is lower is the nearest.
	nearest := t.result.Trials[0]
	for _, trial := range t.result.Trials {
		if trial.Limit == 0 && trial.Peak > 0 && trial.GOGC > nearest.GOGC && trial.GOGC <= s.GOGC {
			nearest = trial
		}
	}
	room := float64(t.free) / 2
	if t.free == math.MaxUint64 { // unknown
		room = float64(max(2<<30, t.Cap))
	}
	switch most := s.scale(nearest.Peak, nearest.GOGC); {
	case t.result.NeverCollects && t.result.Fits(t.result.Trials[0]) && !t.chosen():
		return "the collector does not run even at the default"
	case math.IsInf(most, 0):
		return "with no limit it would never collect"
	case most > room && most > float64(nearest.Peak):
		return "it could take over half of the machine's free memory"
	case !t.chosen() && t.Cap > 0 && s.Limit == 0 && s.GOGC > nearest.GOGC && nearest.Peak > t.Cap:
		return "a lower GOGC is already over the cap"
	}
	return ""
}

func (t *Trial) timed() bool { return t.State == Measured || t.State == Rare }

// run returns the seconds that an operation took. A setting that fails or thrashes
// leaves the field, but for the default, whose failure is an error.
func (t *tuner) run(ctx context.Context, trial *Trial) (float64, error) {
	r := t.result
	t.status(fmt.Sprintf("round %d, %v", r.Rounds+1, trial.Setting))
	bounded, isDefault := ctx, trial.Setting == defaultSetting()
	if !isDefault {
		var cancel context.CancelFunc
		bounded, cancel = t.clock.WithTimeout(ctx, t.bound)
		defer cancel()
	}
	suspended := t.clock.Suspended()
	s, err := t.record(bounded, result.Recording{N: r.N, Env: trial.Env()})
	if t.clock.Suspended() != suspended && ctx.Err() == nil {
		return t.run(ctx, trial)
	}
	outcome, failed := errors.AsType[*result.Outcome](err)
	switch {
	case err == nil:
		trial.Peak = max(trial.Peak, s.PeakMemory)
		// A program's run is all there is of it, but a benchmark stands for one that goes on.
		if !r.Program && s.Collections < fewestCollections && s.Values[metric.Bytes] >= 1 {
			trial.State, trial.Reason = Rare, "it collected too seldom for a run to show its time and peak"
		}
		return s.Wall.Seconds() / float64(s.N), nil
	case isDefault || ctx.Err() != nil:
		return 0, err
	case bounded.Err() != nil:
		trial.State, trial.Reason = Stopped, fmt.Sprintf("it ran over %d times as long as the default", patience)
	case failed:
		trial.State, trial.Reason = Failed, outcome.Reason
	default:
		return 0, err
	}
	return 0, nil
}
