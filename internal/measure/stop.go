package measure

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

const (
	// A change of greatTolerances times the tolerance is beyond any tail of a steady method's
	// errors, so largeChangeRounds are enough for it in a report of any size.
	greatTolerances   = 6
	largeChangeRounds = 8

	// A secondary metric holds a benchmark for up to secondaryRounds, and a program for
	// twice that. What varies so much is a few one-off costs, and more rounds seldom help.
	secondaryRounds = 8

	// A change whose margin is over vagueShare of its size, and over vagueTolerances times the
	// tolerance, is not yet worth quoting.
	vagueShare, vagueTolerances = 0.45, 1.5
)

// settled reports whether this is a look, and either the verdicts at it are final or
// extra time ends with it.
func (t *trial) settled() bool {
	if t.expiry() == result.Settled && t.unsoundIfStopped() == "" {
		return true
	}
	return !t.lengthInDoubt() && t.verdictsAreFinal()
}

// verdictsAreFinal reports whether this is a look at which nothing but a long round could hold the trial open.
func (t *trial) verdictsAreFinal() bool {
	switch {
	case !t.atLook():
		return false
	case t.Enough != nil:
		return t.Enough(t.Benchmark, t.engine.Rules)
	case t.single():
		return t.precise()
	}
	return !slices.ContainsFunc(compare.Benchmark(t.Benchmark, t.engine.Rules, result.Settled), t.holdsOpen)
}

// atLook reports whether the rounds so far may be judged, and the method has no check open.
func (t *trial) atLook() bool {
	open, _ := t.method.Pending(&t.Trial)
	n := len(t.Counted)
	return stats.LookShare(n) > 0 && n >= t.fewest() && !open
}

// retire leaves out of later rounds the heads that need no more, and have passed every check. One always stays.
func (t *trial) retire() {
	if t.Retires == nil || !t.atLook() || t.needsLongRounds() && len(t.Long) == 0 {
		return
	}
	for _, head := range t.Heads() {
		if len(t.Heads()) > 1 && t.compareLongHead(head, 1) == method.Passed && t.Retires(t.Benchmark, t.engine.Rules, head) {
			t.retired = append(t.retired, head)
		}
	}
}

// holdsOpen reports whether a row needs more rounds.
func (t *trial) holdsOpen(row compare.Row) bool {
	switch {
	case row.Informational():
		return false
	case t.Limit != nil && row.Leans(*t.Limit) && row.Unit != metric.Throughput:
		return true
	case row.Derived || row.Doubt != "":
		return false
	case t.Limit != nil && row.Straddles(*t.Limit):
		return true
	}
	switch metric.Of(row.Unit).Role {
	case metric.Leading:
		return row.Verdict == compare.Unsure || Unsettled(row, t.Tolerance) && t.sizeIsWorthSeeking(row)
	case metric.Secondary:
		patience := secondaryRounds
		if !t.Can.GoTest {
			patience *= 2
		}
		return row.Verdict == compare.Unsure && len(t.Counted)+row.MorePairs <= patience
	}
	return false
}

// Unsettled reports whether a row has no verdict, or shows that there is a change but not yet its size.
func Unsettled(row compare.Row, tolerance float64) bool {
	vague := row.Verdict.Differs() && row.Head != 0 && margin(row) > quotableMargin(row, tolerance)
	return row.Verdict == compare.Unsure || vague
}

// margin returns half the width of a row's interval, as a logarithm.
func margin(row compare.Row) float64 { return (math.Log1p(row.High) - math.Log1p(row.Low)) / 2 }

func quotableMargin(row compare.Row, tolerance float64) float64 {
	return max(vagueTolerances*tolerance, vagueShare*math.Abs(math.Log1p(row.Change)))
}

// sizeIsWorthSeeking reports whether a change is great, or the budget may allow for the rounds that would make it worth quoting.
func (t *trial) sizeIsWorthSeeking(row compare.Row) bool {
	if math.Abs(math.Log1p(row.Change)) >= greatTolerances*t.Tolerance {
		return true
	}
	alpha := compare.AlphaOf(t.Benchmark, t.engine.Rules, result.Settled)
	e := stats.Estimate{Error: 1, N: row.Pairs}
	e.Error = margin(row) / e.Margin(alpha)
	more := e.PairsFor(quotableMargin(row, t.Tolerance), alpha) - row.Pairs
	return t.spent+time.Duration(more)*t.roundTime() <= t.Budget
}

// fewest returns the rounds that must be taken before any look.
func (t *trial) fewest() int {
	if t.single() && t.Enough == nil {
		return t.Count // each summary has its own confidence
	}
	// A t interval trusts that errors are about normal, and the more rows share
	// the confidence, the further out in the tail it must trust that. So each
	// doubling of the rows asks for one more pair, as a sign test would.
	pairs := 2 + bits.Len(uint(t.engine.Rules.Family*(1+t.Benchmark.Parts)))
	if t.changedGreatly() {
		pairs = min(pairs, largeChangeRounds)
	}
	return max(t.Count, pairs)
}

// changedGreatly reports whether every head has changed so much that less evidence will do.
func (t *trial) changedGreatly() bool {
	slight := func(head int) bool { return math.Abs(t.Change(head)) < greatTolerances*t.Tolerance }
	return t.traits().Steady && len(t.Counted) > 0 && !slices.ContainsFunc(t.Heads(), slight)
}
