package inspect

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/perf/benchunit"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

const (
	// emptyCycles is the most that a turn of an empty loop takes: one cycle or two, by where
	// it lies in memory, and a little for the clock.
	emptyCycles = 2.25

	emptyCount   = 1 << 14              // with fewer turns, an empty loop is lost in the reading of the timer
	emptySeconds = 2e-9                 // a slower operation is no empty loop on any machine
	longSetup    = 0.1                  // seconds; a shorter fixed cost may be no more than a cold start
	muchMemory   = 16 << 20             // more than the runtime's own growth could account for
	manyKept     = 16                   // what so many operations keep cannot be what one has in hand
	muchLeft     = 4 * time.Millisecond // more CPU time than idle goroutines use after a run
)

// symptom returns what a run shows to be wrong. Its code is the name of the rule.
//
// Each check is so made that a busy machine hides symptoms and does not cause them:
// it goes by the CPU clock or by counts, and must see the same again in fresh processes.
func symptom(rule, message, remedy string) *result.Diagnostic {
	return &result.Diagnostic{Code: rule, Message: message, Remedy: remedy}
}

// cpu returns the seconds of CPU time that one operation took, or of wall time if that
// was less, or is all that is known.
func cpu(s *result.Sample) float64 {
	if s.CPU == 0 {
		return s.Wall.Seconds() / float64(s.N)
	}
	return min(s.Wall, s.CPU).Seconds() / float64(s.N)
}

func seconds(s float64) string { return benchunit.Scale(s, benchunit.Decimal) + "s" }

func (t *trial) top() *result.Sample { return t.runs[len(t.runs)-1] }

// previous returns the run before the top one, or that itself if it is the only one.
func (t *trial) previous() *result.Sample { return t.runs[max(len(t.runs)-2, 0)] }

// again repeats the run that gave s.
func (t *trial) again(ctx context.Context, s *result.Sample, env ...string) (*result.Sample, error) {
	return t.sample(ctx, result.Recording{N: s.N, Env: env})
}

// fixedCost reports whether the time of the last run, though long, is hardly more than
// that of the first.
func (t *trial) fixedCost() bool {
	return len(t.runs) > 1 && flat(t.runs[0], t.top()) && t.top().N < manyIterations
}

// costMayRise reports whether the cost of an operation has risen twice running, but not
// yet three times. It may still level off.
func (t *trial) costMayRise() bool {
	n := len(t.runs)
	return rising([3]*result.Sample(t.runs[n-3:])) && (n == 3 || cpu(t.runs[n-3]) < 3*cpu(t.runs[n-4]))
}

func (t *trial) checkEmpty(ctx context.Context) (*result.Diagnostic, error) {
	// Parallel work is as cheap as its cost on all cores together.
	cost := func(s *result.Sample) float64 { return max(cpu(s), s.CPU.Seconds()/float64(s.N)) }
	s := t.top()
	each := cost(s)
	if s.N < emptyCount || each > emptySeconds {
		return nil, nil
	}
	limit := func() float64 { return emptyCycles * t.cycle() }
	if before := t.previous(); each < limit() && (cpu(s) < t.cycle()/10 || cpu(before) > 3*cpu(s) && s.Wall < telling) {
		return symptom(costVaries,
			fmt.Sprintf("%d operations were timed at %s in all, which is too little for a loop, so ns/op is a fixed time divided by b.N",
				s.N, seconds(s.Wall.Seconds())),
			"do the work once for each of b.N iterations, with the timer running and never reset"), nil
	}
	// A neighbour on the same core slows even the CPU clock, but not every short run.
	for repeats := 0; repeats < 12 && each >= limit() && each < 2.5*limit() && ctx.Err() == nil; repeats++ {
		if short, err := t.sample(ctx, result.Recording{N: min(s.N, 1<<21)}); err == nil {
			each = min(each, cost(short))
		}
	}
	if each >= limit() {
		return nil, nil
	}
	return symptom(emptyLoop,
		fmt.Sprintf("an operation takes %s, and a turn of an empty loop %s to %s, so the compiler has deleted the work, or it is too small to time",
			seconds(each), seconds(t.cycle()), seconds(limit())),
		"vary the input, keep the result, and do more in one operation"), nil
}

func (t *trial) checkCost(ctx context.Context) (*result.Diagnostic, error) {
	if len(t.runs) < fewestRuns {
		return nil, nil
	}
	if first, top := t.runs[0], t.top(); top.N >= manyIterations && flat(first, top) {
		top, err := t.again(ctx, top)
		if err != nil || !flat(first, top) {
			return nil, err
		}
		first, err = t.again(ctx, first)
		if err != nil || !flat(first, top) {
			return nil, err
		}
		return symptom(costVaries,
			fmt.Sprintf("one operation took %s and %d took %s, so ns/op is mostly a fixed time divided by b.N",
				seconds(work(first).Seconds()), top.N, seconds(work(top).Seconds())),
			"call b.ResetTimer() after the preparation, and do the work once for each iteration"), nil
	}
	three := [3]*result.Sample(t.runs[len(t.runs)-3:])
	if middle, top := three[1], three[2]; !rising(three) && cpu(top) >= 25*cpu(middle) && top.N > middle.N+1 {
		// One steep step may be a cliff, or the start of a curve. The count halfway tells.
		between, err := t.sample(ctx, result.Recording{N: (middle.N + top.N) / 2})
		if err != nil {
			return nil, err
		}
		three = [3]*result.Sample{middle, between, top}
	}
	for repeats := 0; rising(three); repeats++ {
		if repeats == len(three) {
			return symptom(costVaries,
				fmt.Sprintf("an operation takes %s in a run of %d, and %s in a run of %d, so ns/op depends on -benchtime",
					seconds(cpu(three[0])), three[0].N, seconds(cpu(three[2])), three[2].N),
				"give every iteration the same input and the same state"), nil
		}
		var err error
		if three[2-repeats], err = t.again(ctx, three[2-repeats]); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// flat reports whether a long run at a count of one was hardly shorter than one at a
// count so high that the operations would have shown.
func flat(first, top *result.Sample) bool {
	return cpu(first) >= longSetup && cpu(top)*float64(top.N) < 2*cpu(first)
}

// rising reports whether the cost of an operation rose at both steps. A cache that is
// outgrown, or a queue that fills, raises it once.
func rising(s [3]*result.Sample) bool {
	low, middle, high := cpu(s[0]), cpu(s[1]), cpu(s[2])
	return min(s[2].Wall, s[2].CPU) >= telling && low > 0 && middle >= 2*low && high >= 2*middle && high >= 5*low
}

// gained returns how many more bytes were alive at the end of s than after one
// operation. The goal of the collector is twice what is alive, and so free of garbage.
func (t *trial) gained(s *result.Sample) float64 {
	return (float64(s.HeapGoal) - float64(t.runs[0].HeapGoal)) / 2
}

// heapMayGrow reports whether the heap has begun to grow, but too little to be sure.
func (t *trial) heapMayGrow() bool {
	gained := t.gained(t.top())
	return !t.sizedByN && gained >= 1<<20 && gained >= 2*t.gained(t.previous()) &&
		gained < max(muchMemory, manyKept*t.top().Values[metric.Bytes])
}

func (t *trial) checkMemory(ctx context.Context) (*result.Diagnostic, error) {
	if t.sizedByN || len(t.runs) < fewestRuns {
		return nil, nil
	}
	middle, top, gained := t.previous(), t.top(), t.gained
	grows := func(top *result.Sample) bool {
		return gained(top) >= muchMemory && gained(top) >= 2*gained(middle) && gained(middle) >= gained(top)/32 &&
			gained(top) >= manyKept*top.Values[metric.Bytes] && gained(top) <= 2*top.Values[metric.Bytes]*float64(top.N)
	}
	if !grows(top) {
		return nil, nil
	}
	second, err := t.again(ctx, top)
	if err != nil || !grows(second) {
		return nil, err
	}
	kept := min(gained(top), gained(second))
	return symptom(memoryGrows,
		fmt.Sprintf("the heap holds %s more after %d operations than after one, so the collector's share of ns/op depends on -benchtime, and a long run can exhaust memory",
			benchunit.Scale(kept, benchunit.Binary)+"B", top.N),
		"free or reuse what each iteration makes"), nil
}

// leftWork reports whether goroutines were busy after the run that gave s.
func leftWork(s *result.Sample) bool { return s.Aftermath >= muchLeft }

func (t *trial) checkGoroutines(ctx context.Context) (*result.Diagnostic, error) {
	s := t.top()
	for repeats := 0; leftWork(s); repeats++ {
		if repeats == 2 {
			return symptom(workAfterTimer,
				fmt.Sprintf("goroutines were still at work after the timer stopped, and used %s of CPU time in the next 20 ms, so ns/op leaves some work out",
					seconds(s.Aftermath.Seconds())),
				"wait for them while the timer runs, and end them before returning"), nil
		}
		// A collection that is under way would pass for their work.
		var err error
		if s, err = t.again(ctx, s, "GOGC=off", fmt.Sprint("GOMEMLIMIT=", t.memory/2)); err != nil {
			return nil, err
		}
	}
	return nil, nil
}
