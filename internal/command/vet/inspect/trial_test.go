package inspect

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/procfs"
)

const cycle = 0.3e-9

// A simulated is a benchmark, as functions of the iteration count.
type simulated struct {
	name      string
	timed     func(n float64) float64 // seconds
	untimed   func(n float64) float64
	alive     func(n float64) float64 // bytes
	allocated float64                 // for each operation
	aftermath time.Duration
	sizedByN  bool

	want string // the rule
}

func each(seconds float64) func(float64) float64 {
	return func(n float64) float64 { return n * seconds }
}

// run tries s on a machine whose load stretches the wall clock by up to load times, and
// the CPU clock by up to twice. It returns the rules, and the time and memory that it took.
func (s simulated) run(seed uint64, load float64) (rules []string, spent, peak float64, err error) {
	random := rand.New(rand.NewPCG(seed, 0))
	at := func(f func(float64) float64, n int) float64 {
		if f == nil {
			return 0
		}
		return f(float64(n))
	}
	duration := func(seconds float64) time.Duration { return time.Duration(min(seconds, 1e6) * 1e9) }
	t := &trial{cycle: func() float64 { return cycle }, time: 5 * time.Second, memory: 1 << 30, sizedByN: s.sizedByN}
	t.record = func(_ context.Context, r result.Recording) (*result.Sample, error) {
		busy := (at(s.timed, r.N) + 2e-7) * (1 + random.Float64()*min(load-1, 1))
		wall := busy * (1 + random.Float64()*(load-1))
		alive := 2<<20 + at(s.alive, r.N)
		spent, peak = spent+at(s.timed, r.N)+at(s.untimed, r.N), max(peak, 2*alive)
		sample := &result.Sample{
			N: r.N, Values: map[string]float64{"B/op": s.allocated},
			Wall: duration(wall), CPU: duration(busy + 1e-6), Total: duration(wall + at(s.untimed, r.N) + 3e-4),
			HeapGoal: uint64(2 * alive), PeakMemory: uint64(2*alive) + 5<<20, Aftermath: s.aftermath,
		}
		return sample, nil
	}
	symptoms, err := t.run(context.Background())
	for _, s := range symptoms {
		rules = append(rules, s.Code)
	}
	return rules, spent, peak, err
}

func benchmarks() []simulated {
	return []simulated{
		{name: "a population count", timed: each(cycle), want: emptyLoop},
		{name: "no loop", timed: func(float64) float64 { return 5e-6 }, want: costVaries},
		{name: "a timer never started", untimed: each(1e-6), want: costVaries},
		{name: "timed set-up", timed: func(n float64) float64 { return 0.2 + n*1e-7 }, want: costVaries},
		{name: "quadratic", timed: func(n float64) float64 { return n * n * 1e-9 }, want: costVaries},
		{name: "cubic", timed: func(n float64) float64 { return n * n * n * 1e-9 }, want: costVaries},
		{name: "exponential", timed: func(n float64) float64 { return math.Pow(1.618, n) * 2e-9 }, want: costVaries},
		{name: "a small leak", timed: each(1e-7), alive: each(24), allocated: 24, want: memoryGrows},
		{name: "a large leak", timed: each(1e-3), alive: each(4 << 20), allocated: 4 << 20, want: memoryGrows},
		{name: "work left behind", timed: each(1e-6), aftermath: 19 * time.Millisecond, want: workAfterTimer},

		{name: "three cycles", timed: each(3 * cycle)},
		{name: "a microsecond", timed: each(1e-6)},
		{name: "a tenth of a second", timed: each(0.1)},
		{name: "a little set-up", timed: func(n float64) float64 { return 2e-3 + n*1e-7 }},
		{name: "slow, untimed set-up", timed: each(1e-7), untimed: func(float64) float64 { return 0.2 }},
		{name: "mostly untimed", timed: each(1e-7), untimed: each(1e-3)},
		{name: "a cache that is outgrown", timed: func(n float64) float64 { return n*1e-8 + max(n-5e4, 0)*9e-8 }},
		{name: "a queue that fills", timed: func(n float64) float64 { return n*2e-8 + max(n-100, 0)*1e-5 }},
		{name: "b.N inputs", timed: each(1e-7), alive: each(500), allocated: 600, sizedByN: true},
		{name: "a bounded cache", timed: each(1e-7), alive: func(n float64) float64 { return min(n, 2e4) * 2000 }, allocated: 2000},
		{name: "large garbage", timed: each(1e-3), alive: func(n float64) float64 { return min(n, 4) * (16 << 20) }, allocated: 16 << 20},
		{name: "an idle server", timed: each(1e-6), aftermath: 100 * time.Microsecond},
	}
}

func TestSymptoms(t *testing.T) {
	for _, b := range benchmarks() {
		rules, spent, peak, err := b.run(0, 1)
		if want := slices.DeleteFunc([]string{b.want}, func(s string) bool { return s == "" }); !slices.Equal(rules, want) || err != nil && rules == nil {
			t.Errorf("%s: found %v, want %v (%v)", b.name, rules, want, err)
		}
		// No deadline ends a simulated run, so this is the work of the forecast alone.
		if spent > 5 || peak > 1<<30 {
			t.Errorf("%s took %.1f s and %.0f MiB", b.name, spent, peak/(1<<20))
		}
	}
}

func TestLoadOnlySilences(t *testing.T) {
	for _, b := range benchmarks() {
		for seed := range uint64(300) {
			if rules, _, _, _ := b.run(seed, 20); len(rules) > 0 && !slices.Equal(rules, []string{b.want}) {
				t.Errorf("%s, seed %d: found %v", b.name, seed, rules)
				break
			}
		}
	}
}

func TestCapsStopTheCount(t *testing.T) {
	for want, b := range map[error]simulated{
		errTime:   {timed: each(0.5)},
		errMemory: {timed: each(1e-3), alive: each(100 << 20), sizedByN: true},
	} {
		if rules, spent, peak, err := b.run(0, 1); !errors.Is(err, want) || rules != nil || spent > 5 || peak > 1<<30 {
			t.Errorf("want %v; got %v and %v after %.1f s and %.0f MiB", want, err, rules, spent, peak/(1<<20))
		}
	}
}

func TestHangIsEnded(t *testing.T) {
	hangs := &trial{time: time.Millisecond, memory: 1 << 30, record: func(ctx context.Context, _ result.Recording) (*result.Sample, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}}
	if symptoms, err := hangs.run(t.Context()); symptoms != nil || !errors.Is(err, errTime) {
		t.Errorf("got %v, %v", symptoms, err)
	}
	family := procfs.Family{Root: procfs.Root(), PID: os.Getpid()}
	if len(family.Descendants()) != 0 {
		t.Error("memory is counted with no child running")
	}
}
