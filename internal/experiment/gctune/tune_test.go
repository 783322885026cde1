package gctune

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tare/tare/internal/result"
)

// A model is a simulated benchmark on a simulated machine.
type model struct {
	live    float64 // MiB
	garbage float64 // MiB an operation, which takes a millisecond without the collector
	cost    float64 // of a collection, in milliseconds
	noise   float64 // of the machine's speed, from run to run
	free    uint64
	crash   int // the GOGC at which it fails

	random *rand.Rand
	ran    []Setting
}

func (m *model) record(ctx context.Context, r result.Recording) (*result.Sample, error) {
	s := Setting{GOGC: Off}
	if gogc, err := strconv.Atoi(strings.TrimPrefix(r.Env[0], "GOGC=")); err == nil {
		s.GOGC = gogc
	}
	limit, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(r.Env[1], "GOMEMLIMIT="), "MiB"))
	s.Limit = int64(limit) * mebibyte
	m.ran = append(m.ran, s)
	if s.GOGC == m.crash {
		return nil, &result.Outcome{State: result.Failed, Reason: "signal: killed"}
	}

	goal := m.live * (1 + float64(s.GOGC)/100)
	if limit > 0 {
		goal = min(goal, max(float64(limit), m.live*1.001))
	}
	cycles := m.garbage / (goal - m.live)
	each := (1 + cycles*m.cost) * math.Exp(m.noise*m.random.NormFloat64())
	if r.N == 0 {
		r.N = int(float64(r.Length.Milliseconds())/each) + 1
	}
	n := float64(r.N)
	wall := time.Duration(n * each * float64(time.Millisecond))
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(wall):
	}
	return &result.Sample{
		N: r.N, Wall: wall, Values: map[string]float64{"B/op": m.garbage * mebibyte}, Collections: int(n * cycles),
		HeapGoal: uint64(goal * mebibyte), PeakMemory: uint64((min(goal, m.live+n*m.garbage) + 3) * mebibyte),
	}, nil
}

var bubble = clock{time.Now, func() time.Duration { return 0 }, context.WithTimeout}

func (m *model) tune(t *testing.T, seed uint64, opts Options, cancelAfter time.Duration) (r *Result, err error) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), cancelAfter)
		defer cancel()
		m.random, m.ran = rand.New(rand.NewPCG(seed, 1)), nil
		opts.Rounds, opts.Budget = 6, 30*time.Second
		if m.free == 0 {
			m.free = 64 << 30
		}
		r = &Result{Cap: opts.Cap}
		err = (&tuner{Options: opts, result: r, record: m.record, count: m.record, status: func(string) {}, seed: seed, free: m.free, clock: bubble}).tune(ctx)
	})
	return r, err
}

func (r *Result) trial(name string) *Trial {
	return r.Trials[slices.IndexFunc(r.Trials, func(t *Trial) bool { return t.String() == name })]
}

func TestVerdicts(t *testing.T) {
	hungry := model{live: 20, garbage: 4, cost: 10, noise: 0.005}
	for name, test := range map[string]struct {
		model
		Options
		verdict Verdict
		best    string
		states  map[string]State
	}{
		"no cap": {hungry, Options{}, Recommended, "GOGC=1600", nil},
		"cap": {hungry, Options{Cap: 150 * mebibyte}, Recommended, "GOGC=off GOMEMLIMIT=127MiB",
			map[string]State{"GOGC=800": Measured, "GOGC=1600": Skipped}},
		"default over the cap": {hungry, Options{Cap: 38 * mebibyte}, Recommended, "GOGC=off GOMEMLIMIT=32MiB", map[string]State{"GOGC=200": Skipped}},
		"nothing fits": {hungry, Options{Cap: 16 * mebibyte}, NothingFits, "GOGC=25",
			map[string]State{"GOGC=off GOMEMLIMIT=13MiB": Stopped}},
		"cheap collector": {model{live: 20, garbage: 4, cost: 0.02, noise: 0.005}, Options{}, KeepDefault, "GOGC=100", nil},
		"no garbage":      {model{live: 20, noise: 0.3}, Options{}, KeepDefault, "GOGC=100", map[string]State{"GOGC=200": Skipped}},
		"too few cycles":  {model{live: 2000, garbage: 0.5, cost: 10, noise: 0.2}, Options{}, Unsure, "", map[string]State{"GOGC=100": Rare}},
		"small machine": {model{live: 20, garbage: 4, cost: 10, noise: 0.005, free: 300 * mebibyte}, Options{GOGC: []int{200, 400, 800, Off}}, Recommended, "GOGC=400",
			map[string]State{"GOGC=800": Skipped, "GOGC=off": Skipped}},
		"failure": {model{live: 20, garbage: 4, cost: 10, noise: 0.005, crash: 1600}, Options{}, Recommended, "GOGC=off GOMEMLIMIT=172MiB", map[string]State{"GOGC=1600": Failed}},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := test.tune(t, 1, test.Options, time.Hour)
			if err != nil {
				t.Fatal(err)
			}
			if r.Verdict != test.verdict || test.best != "" && r.Best.String() != test.best || r.Rounds < 6 {
				t.Errorf("%s about %v after %d rounds, want %s about %s", r.Verdict, r.Best, r.Rounds, test.verdict, test.best)
			}
			for name, want := range test.states {
				trial := r.trial(name)
				if trial.State != want || slices.Contains(test.ran, trial.Setting) == (want == Skipped) {
					t.Errorf("%s is %s, want %s; these ran: %v", name, trial.State, want, test.ran)
				}
			}
		})
	}
}

// On a noisy machine, settings that are all alike are seldom told apart, and the
// intervals hold the truth. Real gains are still found, within the cap.
func TestNoise(t *testing.T) {
	const runs = 200
	var alarms, found, misses int
	for seed := range uint64(runs) {
		r, _ := (&model{live: 5, garbage: 4, noise: 0.1}).tune(t, seed, Options{}, time.Hour)
		if r.Verdict == Recommended {
			alarms++
		}
		if slices.ContainsFunc(r.Trials, func(t *Trial) bool { return t.Change.Low > 0 || t.Change.High < 0 }) {
			misses++
		}
		r, _ = (&model{live: 5, garbage: 4, cost: 4, noise: 0.1}).tune(t, seed, Options{Cap: 32 * mebibyte}, time.Hour)
		if r.Verdict != Recommended {
			continue
		}
		found++
		for _, other := range r.Trials {
			// No cheaper setting may be as good, for all that was shown.
			asGood := other.State == Measured && other.Peak < r.Best.Peak && other.Change.High < 0 && r.change(other, r.Best).High >= 0
			if r.Best.Peak > r.Cap || r.Best.Change.High >= 0 || asGood {
				t.Fatalf("seed %d: %v is recommended, at %d bytes, against %v", seed, r.Best, r.Best.Peak, other)
			}
		}
	}
	t.Logf("of %d: %d false recommendations, %d reports with a wrong interval, %d gains found", runs, alarms, misses, found)
	if alarms > runs/20 || misses > runs*8/100 || found < runs*9/10 {
		t.Fail()
	}
}

func TestInterrupt(t *testing.T) {
	m := &model{live: 5, garbage: 4, cost: 4, noise: 0.01}
	r, err := m.tune(t, 1, Options{}, 20*time.Second)
	if !errors.Is(err, context.DeadlineExceeded) || r.Verdict == "" {
		t.Fatalf("verdict %q, error %v", r.Verdict, err)
	}
	for _, trial := range r.Trials {
		if trial.State != Measured || len(trial.Times) != r.Rounds {
			t.Errorf("%v is %s, with %d times in %d rounds", trial, trial.State, len(trial.Times), r.Rounds)
		}
	}
	n := len(r.Trials)
	if first, second := m.ran[n+1:][:n], m.ran[2*n+1:][:n]; slices.Equal(first, second) {
		t.Errorf("two rounds had one order: %v", first)
	}
}
