package measure

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
)

// An extension is more time for a benchmark that has been judged, and left unsure: time that others
// did not need, or a later run's. That it gets any depends on the values, so it may not end as
// a benchmark that ran out of time does, whose share of the confidence is spent. It ends only at
// a look that it has not yet had. Those have their shares for ever, so the confidence
// holds however often a benchmark is extended.
type extension struct {
	judged int           // counted rounds when it began
	end    result.End    // and how those had ended
	until  time.Duration // the time spent by which it should end
}

// extend lets a trial that was judged with the given end go on for about so long, and at least to its next look.
func (t *trial) extend(end result.End, more time.Duration) {
	t.extra = &extension{judged: len(t.Counted), end: end, until: t.spent + more}
	t.done, t.Benchmark.End = false, result.Cut
}

// extensionEnd is expiry for a trial that was extended.
func (t *trial) extensionEnd() result.End {
	n := len(t.Counted)
	if n == t.extra.judged || stats.LookShare(n) == 0 || t.lengthInDoubt() {
		return ""
	}
	if t.spent+time.Duration(stats.NextLook(n)-n)*t.roundTime() <= t.extra.until {
		return ""
	}
	return result.Settled
}

// returnToLastLook sets aside the rounds since an extended trial could last have ended, and returns that end.
func (t *trial) returnToLastLook() result.End {
	n := len(t.Counted)
	for n > t.extra.judged && (stats.LookShare(n) == 0 || t.lengthInDoubt()) {
		n--
	}
	t.keepCounted(n)
	if n == t.extra.judged {
		return t.extra.end
	}
	return result.Settled
}

const (
	// A benchmark gets up to mostExtraBudgets times its own budget from the others.
	mostExtraBudgets = 2

	// It gets needMargin times what it seems to need, if there is that much, since that is only a guess.
	needMargin = 2
)

// shareSpareTime gives the time that settled benchmarks did not need to those that it may
// settle, the nearest first. What is left stays for later ones.
func (e *Engine) shareSpareTime(ctx context.Context, trials []*trial) error {
	var doubtful []*trial
	for _, t := range trials {
		switch {
		case t.single() || len(t.Counted) == 0:
		case t.Benchmark.End == result.Settled:
			e.spare += max(t.Budget-t.spent, 0)
		case t.Benchmark.End == result.OutOfTime && t.need() > 0:
			doubtful = append(doubtful, t)
		}
	}
	slices.SortStableFunc(doubtful, func(a, b *trial) int { return cmp.Compare(a.need(), b.need()) })
	for _, t := range doubtful {
		available := min(e.spare, mostExtraBudgets*t.Budget)
		if t.need() > available {
			break
		}
		before := t.Benchmark.Seconds
		t.extend(result.OutOfTime, min(needMargin*t.need(), available))
		if err := e.phases(ctx, []*trial{t}, piloting, besideOthers, oneCore, wholeMachine); err != nil {
			return err
		}
		e.spare -= time.Duration((t.Benchmark.Seconds - before) * float64(time.Second))
	}
	return nil
}

// need returns about how long it would take to reach a look that settles another of the rows that matter, or zero if all are.
func (t *trial) need() time.Duration {
	rows := slices.DeleteFunc(compare.Benchmark(t.Benchmark, t.engine.Rules, result.OutOfTime), func(row compare.Row) bool {
		return !row.WorthMoreTime()
	})
	if len(rows) == 0 {
		return 0
	}
	n := len(t.Counted)
	nearest := slices.MinFunc(rows, func(a, b compare.Row) int { return a.MorePairs - b.MorePairs })
	return time.Duration(stats.NextLook(n+nearest.MorePairs-1)-n) * t.roundTime()
}

// resume follows the pilot of a benchmark that an earlier run left unsure, and takes in that run's rounds.
func (t *trial) resume() {
	b, earlier := t.Benchmark, t.earlier
	t.earlier = nil
	counted := earlier.With(result.Counted)
	switch {
	case len(counted) == 0 || !t.worthSampling():
		return
	case b.Method != earlier.Method:
		// To start afresh would give chance more tries at the same looks.
		b.Warn("not-continued", "it could not be measured in the same way as before, so it was left as it was",
			"compare it afresh, without -continue")
		t.finish(result.Cut)
		return
	}
	b.Rounds, t.Counted = slices.Concat(earlier.Rounds, b.Rounds), counted
	b.Seconds, b.Why = b.Seconds+earlier.Seconds, earlier.Why
	t.lastRound = t.engine.lastRoundOf(counted)

	t.Size.Length, t.Size.Short, t.full = earlier.Sizing.Length, earlier.Sizing.Short, earlier.Sizing.Full
	t.Size.Checked = t.needsLongRounds()
	if t.full {
		t.goTest = t.sizeGoTest()
		t.goTest.cold = earlier.Sizing.Cold
	}
	t.extend(earlier.End, t.Budget)
}
