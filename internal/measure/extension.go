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
	least  int           // the first look whose interval is narrower than it was then
	until  time.Duration // the time spent by which it should end
}

// extend lets a trial that was judged with the given end go on for about so long, and at least to a look that gains something.
func (t *trial) extend(end result.End, more time.Duration) {
	n := len(t.Counted)
	t.extra = &extension{judged: n, end: end, least: compare.LookFor(t.Benchmark, t.engine.Rules, end, 1), until: t.spent + more}
	t.done, t.Benchmark.End = false, result.Cut
}

// extensionEnd is expiry for a trial that was extended.
func (t *trial) extensionEnd() result.End {
	n := len(t.Counted)
	if !t.couldEndAt(n) {
		return ""
	}
	if t.spent+time.Duration(stats.NextLook(n)-n)*t.roundTime() <= t.extra.until {
		return ""
	}
	return result.Settled
}

func (t *trial) couldEndAt(rounds int) bool {
	return rounds >= t.extra.least && stats.LookShare(rounds) > 0 && !t.lengthInDoubt()
}

// returnToLastLook sets aside the rounds since an extended trial could last have ended, and returns that end.
func (t *trial) returnToLastLook() result.End {
	n := len(t.Counted)
	for n > t.extra.judged && !t.couldEndAt(n) {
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
	needs := make(map[*trial]time.Duration)
	for _, t := range trials {
		switch {
		case t.single() || len(t.Counted) == 0:
		case t.Benchmark.End == result.Settled:
			e.spare += max(t.Budget-t.spent, 0)
		case t.Benchmark.End == result.OutOfTime:
			needs[t] = t.need()
		}
	}
	doubtful := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return needs[t] == 0 })
	slices.SortStableFunc(doubtful, func(a, b *trial) int { return cmp.Compare(needs[a], needs[b]) })
	for {
		var extended []*trial
		spare := e.spare
		for len(doubtful) > 0 {
			t := doubtful[0]
			available := min(spare, mostExtraBudgets*t.Budget)
			if needs[t] > available {
				break
			}
			more := min(needMargin*needs[t], available)
			t.extend(result.OutOfTime, more)
			spare, extended, doubtful = spare-more, append(extended, t), doubtful[1:]
		}
		if len(extended) == 0 {
			return nil
		}
		before := timeTaken(extended)
		if err := e.phases(ctx, extended, piloting, besideOthers, oneCore, wholeMachine); err != nil {
			return err
		}
		e.spare -= timeTaken(extended) - before
	}
}

func timeTaken(trials []*trial) (total time.Duration) {
	for _, t := range trials {
		total += time.Duration(t.Benchmark.Seconds * float64(time.Second))
	}
	return total
}

// need returns about how long it would take to reach a look that settles another of the rows that matter, or zero if all are.
func (t *trial) need() time.Duration {
	rows := slices.DeleteFunc(compare.Benchmark(t.Benchmark, t.engine.Rules, result.OutOfTime), func(row compare.Row) bool {
		return !row.WorthMoreTime()
	})
	if len(rows) == 0 {
		return 0
	}
	nearest := slices.MinFunc(rows, func(a, b compare.Row) int { return a.MorePairs - b.MorePairs })
	look := compare.LookFor(t.Benchmark, t.engine.Rules, result.OutOfTime, nearest.MorePairs)
	return time.Duration(look-len(t.Counted)) * t.roundTime()
}
