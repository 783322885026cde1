package measure

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/stats"
)

// Options are the user's wishes.
type Options struct {
	// Budget is the time for one benchmark. Until it has the fewest rounds
	// that can settle it, it may go on to Stretch.
	Budget, Stretch time.Duration

	// Length or Iterations, if not zero, fixes the size of a sample.
	Length     time.Duration
	Iterations int

	// Count is the fewest rounds, whatever the budget.
	Count int

	// Limit, if not nil, is a change that intervals should end up on one side of.
	Limit *float64

	// Enough, if not nil, says at each look whether a benchmark may stop, in
	// place of its verdicts.
	Enough func(*result.Benchmark, result.Rules) bool
}

func (t *trial) outOfTime() bool {
	switch n := len(t.counted); {
	case n < max(t.Count, 1):
		return false
	case t.lengthInDoubt() && len(t.long) > 0:
		return false
	case n < stats.FirstLook:
		return t.spent >= max(t.Budget, t.Stretch)
	}
	return t.spent >= t.Budget
}

// memoryPatience returns the most rounds that a benchmark takes for the sake of bytes and
// allocations, and only if those look like settling them. What varies that much is a few
// one-off allocations, and more rounds seldom help. The same goes for a program's
// memory, and for how the kernel divides its time between user and system.
func (t *trial) memoryPatience() int {
	if t.group.Whole {
		return 16
	}
	return 8
}

// plainlyChanged reports whether every head on a shared core has changed so much
// that less evidence will do.
func (t *trial) plainlyChanged() bool {
	slight := func(head int) bool { return math.Abs(t.change(head)) < 6*t.Rules.Tolerance }
	return t.plan.method == result.Shared && len(t.counted) > 0 && !slices.ContainsFunc(t.sides()[1:], slight)
}

// plainRounds is enough for a plain change, in a report of any size.
const plainRounds = 8

// fewest returns the rounds that must be taken before any look.
func (t *trial) fewest() int {
	if t.single() && t.Enough == nil {
		return t.Count // each summary has its own confidence
	}
	// A t interval trusts that errors are about normal, and the more rows share
	// the confidence, the further out in the tail it must trust that. So each
	// doubling of the rows asks for one more pair, as a sign test would. No tail
	// reaches as far as a plain change, though.
	pairs := 2 + bits.Len(uint(t.Rules.Family))
	if t.plainlyChanged() {
		pairs = min(pairs, plainRounds)
	}
	return max(t.Count, pairs)
}

// settled reports whether this is a look, and the verdicts at it are final.
func (t *trial) settled() bool {
	n := len(t.counted)
	if stats.LookShare(n) == 0 || n < t.fewest() || t.sharingInDoubt() || t.lengthInDoubt() {
		return false
	}
	if t.Enough != nil {
		return t.Enough(t.bench, t.Rules)
	}
	if t.single() {
		return t.precise()
	}
	for _, row := range compare.Benchmark(t.bench, t.Rules, result.Settled) {
		if row.Derived || row.Doubt != "" {
			continue
		}
		if t.Limit != nil && row.Straddles(*t.Limit) {
			return false
		}
		if row.Unit == result.Time || result.Floor(row.Unit) == 0 && !t.group.Whole {
			if row.Verdict == compare.Unsure || vague(row, t.Rules.Tolerance) {
				return false
			}
		} else if row.Verdict == compare.Unsure && n+row.MorePairs <= t.memoryPatience() {
			return false
		}
	}
	return true
}

// vague reports whether a row shows that there is a change but not yet its size.
func vague(row compare.Row, tolerance float64) bool {
	margin := (math.Log1p(row.High) - math.Log1p(row.Low)) / 2
	return row.Verdict.Differs() && row.Head != 0 && margin > max(tolerance, 0.45*math.Abs(math.Log1p(row.Change)))
}
