package measure

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject"
)

// busyHost swings in speed, stalls, and loses 1% of its time to its host.
func busyHost(seed uint64) *machine {
	return &machine{
		seed: seed, noise: 0.01, layoutNoise: 0.01, processNoise: 0.005, stallEvery: 50, steal: 0.01,
		slowness: func(elapsed time.Duration) float64 { return 1 + 0.15*math.Sin(elapsed.Seconds()*3+float64(seed)) },
	}
}

// A service is a simulated one, whose sample is a second of load that can be paused.
type service struct{ *side }

type serviceProcess struct{ *process }

type load struct {
	*process
	benchmark *result.Benchmark
	length    time.Duration
	elapsed   time.Duration
	requests  int
}

func (s service) Open(ctx context.Context, how subject.Opening, b []*result.Benchmark) (subject.Process, error) {
	p, err := s.side.Open(ctx, how, b)
	return serviceProcess{p.(*process)}, err
}

func (p serviceProcess) Start(_ context.Context, b *result.Benchmark, r result.Request) (subject.Running, error) {
	return &load{process: p.process, benchmark: b, length: cmp.Or(r.Length, time.Second)}, nil
}

func (l *load) Advance(ctx context.Context, d time.Duration) (done bool, err error) {
	const step = 20 * time.Millisecond
	for end := min(l.elapsed+cmp.Or(d, l.length), l.length); l.elapsed < end; {
		s, err := l.run(ctx, l.benchmark, result.Request{Length: step}, 0)
		if err != nil {
			return false, err
		}
		l.elapsed += s.Wall
		l.requests += s.N
	}
	return l.elapsed >= l.length, nil
}

func (l *load) Sample() (*result.Sample, error) {
	s := &result.Sample{N: l.requests, Wall: l.elapsed, Total: l.elapsed}
	index, _ := strconv.Atoi(l.benchmark.Name)
	w := l.benchmarks[index][l.number]
	mean := l.elapsed.Seconds() / float64(l.requests)
	if w.rareEvery > 0 {
		mean += float64(l.requests/w.rareEvery) * w.rareAsleep.Seconds() / float64(l.requests)
	}
	s.Set(mean, metric.Time)
	for i, factor := range w.parts {
		if l.random.IntN(partMissing) > 0 {
			part := &result.Sample{N: l.requests / len(w.parts)}
			part.Set(mean*factor*math.Exp(partNoise*l.random.NormFloat64()), metric.Time)
			s.Parts = append(s.Parts, result.Part{Name: strconv.Itoa(i), Sample: part})
		}
	}
	return s, nil
}

// A part of a service has a spread of its own, and one start in partMissing lacks it.
const partNoise, partMissing = 0.1, 10

func asServices(g *Group, slice time.Duration, unsound string) {
	g.StartLength = time.Second
	g.Sized, g.Can = true, subject.Capabilities{Layouts: true, Coexist: true}
	g.Can.Slice = func(result.Round) (time.Duration, string) { return slice, unsound }
	for i, s := range g.Subjects {
		g.Subjects[i] = service{s.(*side)}
	}
}

// TestEveryMethodHoldsItsErrorRate runs reports of four rows, of which two are unchanged, one has
// 2% more work and one 20% less. It counts those with a false alarm, and those with an interval that misses.
func TestEveryMethodHoldsItsErrorRate(t *testing.T) {
	ownCountOnly := func(r result.Request) *result.Outcome {
		if r.Length == 0 {
			return &result.Outcome{State: result.Failed, Reason: "it needs go test's counts"}
		}
		return nil
	}
	for _, kind := range []struct {
		name     string
		base     workload
		method   result.Method
		parallel bool
		budget   time.Duration // if not the default
		adapt    func(*Group)
		host     func(*machine)
	}{
		{name: "one thread", base: workload{cpu: 10 * µs}, method: result.Shared},
		{name: "one thread, beside others", base: workload{cpu: 10 * µs}, method: result.Shared, parallel: true},
		{name: "garbage", base: workload{cpu: 10 * µs, bytes: 2000, live: 1 << 20}, method: result.Shared},
		{name: "a large heap", base: workload{cpu: 10 * µs, bytes: 20_000, live: 50 << 20}, method: result.Turns},
		{name: "four threads", base: workload{cpu: 40 * µs, threads: 4}, method: result.Turns},
		{name: "four threads, in slices", base: workload{cpu: 40 * µs, threads: 4}, method: result.Sliced},
		{name: "a large heap, in slices", base: workload{cpu: 10 * µs, bytes: 20_000, live: 50 << 20}, method: result.Sliced},
		{name: "a crowded table", base: workload{cpu: 10 * µs, resident: 80 << 20, sharedFactor: 1.25}, method: result.Sliced},
		{name: "one thread, in slices", base: workload{cpu: 10 * µs}, method: result.Sliced, host: func(m *machine) { m.noPin = true }},
		{name: "a metric of its own", base: workload{cpu: 10 * µs, selfTimed: true}, method: result.Sliced},
		{name: "waits for a core", base: workload{cpu: 40 * µs, threads: 4}, method: result.Sliced, host: func(m *machine) { m.waiting = 0.5 }},
		{name: "two modes", base: workload{cpu: 400, threads: 4, slowShare: 0.25}, method: result.Sliced},
		{name: "blocking", base: workload{cpu: 100 * µs, asleep: 100 * µs}, method: result.Turns},
		{name: "its own count", base: workload{cpu: 10 * µs, fail: ownCountOnly}, method: result.GoTest, budget: time.Minute},
		{name: "a program", base: workload{cpu: 20 * time.Millisecond}, method: result.Turns,
			adapt: func(g *Group) { g.Can = subject.Capabilities{Layouts: true, Coexist: true} }},
		{name: "a service in slices", base: workload{cpu: 100 * µs}, method: result.Turns, budget: time.Minute,
			adapt: func(g *Group) { asServices(g, 20*time.Millisecond, "") }},
		{name: "a service in turns", base: workload{cpu: 100 * µs}, method: result.Turns, budget: time.Minute,
			adapt: func(g *Group) { asServices(g, 0, "it works without load") }},
	} {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			reports := 60 * *scale
			if kind.parallel {
				reports = max(reports, 600) // cores race, so the seeds do not fix the outcome, and a few would fail by chance
			}
			var alarms, misses, found, asExpected int
			for seed := range uint64(reports) {
				var benchmarks [][]workload
				for _, factor := range []float64{1, 1.02, 1, 0.8} {
					head := kind.base
					head.cpu = time.Duration(float64(head.cpu) * factor)
					benchmarks = append(benchmarks, []workload{kind.base, head})
				}
				m := busyHost(seed)
				m.cores, m.parallel, m.freezes = 4, kind.parallel, kind.method == result.Sliced
				if kind.host != nil {
					kind.host(m)
				}
				run, engine, group := m.setUp(Options{Budget: kind.budget}, benchmarks)
				engine.ShareTime = true
				if kind.adapt != nil {
					kind.adapt(&group)
				}
				if err := engine.Measure(t.Context(), group); err != nil {
					t.Fatal(err)
				}
				rows := slices.DeleteFunc(compare.Run(run).Rows, func(r compare.Row) bool { return r.Unit != metric.Time })
				var alarm, miss bool
				for i, row := range rows {
					truth := m.change(benchmarks[i][0], benchmarks[i][1])
					alarm = alarm || truth == 0 && row.Verdict.Differs()
					miss = miss || truth < row.Low || truth > row.High
					asExpected += count(row.Benchmark.Method == kind.method)
				}
				alarms += count(alarm)
				misses += count(miss)
				found += count(rows[3].Verdict == compare.Better)
			}
			t.Logf("%d reports: %d with a false alarm, %d with a miss, %d find the gain", reports, alarms, misses, found)
			if max(alarms, misses) > reports/20 {
				t.Error("more than 5% are wrong")
			}
			// Saying nothing, or falling back to another method, would pass the test above.
			if found < reports/2 || asExpected < 4*reports*3/4 {
				t.Errorf("%d rows were measured in %s", asExpected, kind.method)
			}
		})
	}
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

func TestSlicedLoadCancelsTheMachinesSwings(t *testing.T) {
	margin := func(slice time.Duration, unsound string) float64 {
		w := workload{cpu: 100 * µs}
		m := busyHost(1)
		m.layoutNoise, m.processNoise, m.steal = 0, 0, 0
		run, engine, group := m.setUp(Options{Budget: time.Nanosecond, Count: 12}, [][]workload{{w, w}})
		asServices(&group, slice, unsound)
		if err := engine.Measure(t.Context(), group); err != nil {
			t.Fatal(err)
		}
		r := row(t, compare.Run(run), metric.Time)
		if last := r.Benchmark.Rounds[len(r.Benchmark.Rounds)-1]; last.Slice != slice || r.Benchmark.Why != unsound {
			t.Errorf("slices of %v, since %q", last.Slice, r.Benchmark.Why)
		}
		return r.High - r.Low
	}
	if sliced, whole := margin(20*time.Millisecond, ""), margin(0, "it works without load"); sliced > whole/5 {
		t.Errorf("the interval is %.3f wide in slices, and %.3f in whole turns", sliced, whole)
	}
}
