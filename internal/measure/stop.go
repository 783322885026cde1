package measure

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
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

	// Budgets are those of a check. They and Limit make a gate, for whose sake a
	// benchmark may go into overtime. MostOvertime, if not zero, is a nearer end
	// to that than the usual, counted from the benchmark's start.
	Budgets      []result.Budget
	MostOvertime time.Duration
}

// overtimeFactor is how many times its budget a benchmark may take while its gate lacks
// evidence. That narrows an interval by half, even at the stricter level of a late look,
// and gives the slowest benchmark that is sampled at all its first look.
const overtimeFactor = 6

// Expiry says whether b, which has taken spent so far, must stop for lack of time, and
// with which end. It returns none if b may go on. It is called after each round.
//
// When the budget is spent and the gate is pending, b goes into overtime, which its End
// records meanwhile. That choice depends on the values, and has used stats.FinalShare.
// So overtime ends at a look, on that look's share: the first at which the gate is no
// longer pending, or the last that the time allows.
func (o Options) Expiry(b *result.Benchmark, rules result.Rules, spent time.Duration) result.End {
	budget := o.Budget
	if spent < budget {
		return ""
	}
	n := len(b.With(result.Counted))
	if n < stats.FirstLook {
		budget = max(o.Budget, o.Stretch)
	}
	if n < max(o.Count, 1) || spent < budget {
		return ""
	}
	bound := overtimeFactor * budget
	if o.MostOvertime > 0 {
		bound = min(bound, o.MostOvertime)
	}
	pending := func(end result.End) bool { return gate.Pending(b, rules, end, o.Limit, o.Budgets) }

	switch inOvertime := b.End == result.OutOfTime; {
	case !inOvertime && spent < bound && pending(result.OutOfTime):
		b.End = result.OutOfTime
		return ""
	case !inOvertime:
		return result.OutOfTime
	case stats.LookShare(n) > 0 && (timeAtNextLook(n, spent) > bound || !pending(result.Settled)):
		return result.Settled
	case spent >= bound:
		return result.OutOfTime // before its first look, or after its rounds slowed down
	}
	return ""
}

// timeAtNextLook returns about what will have been spent by the look after n rounds.
func timeAtNextLook(n int, spent time.Duration) time.Duration {
	next := n + 1
	for stats.LookShare(next) == 0 {
		next++
	}
	return spent / time.Duration(n) * time.Duration(next)
}

// expiry is Expiry, unless the check of the samples' length is under way.
func (t *trial) expiry() result.End {
	if t.lengthInDoubt() && len(t.long) > 0 {
		return ""
	}
	return t.Expiry(t.bench, t.Rules, t.spent)
}

// outOfTime reports whether the time is spent. Overtime is not for samples that are
// about to be abandoned.
func (t *trial) outOfTime() bool {
	end := t.expiry()
	return end != "" || t.bench.End == result.OutOfTime && t.mustTakeTurns()
}

// mustTakeTurns reports whether the shared core is in doubt, and would lose if time ran out now.
func (t *trial) mustTakeTurns() bool {
	return t.sharingInDoubt() && slices.ContainsFunc(t.sides()[1:], t.differsAlone)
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

// settled reports whether this is a look, and either the verdicts at it are final or
// overtime ends with it.
func (t *trial) settled() bool {
	if t.expiry() == result.Settled && !t.mustTakeTurns() {
		return true
	}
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
		if t.Limit != nil && row.Leans(*t.Limit) && row.Unit != metric.Throughput {
			return false
		}
		if row.Derived || row.Doubt != "" {
			continue
		}
		if t.Limit != nil && row.Straddles(*t.Limit) {
			return false
		}
		if row.Unit == metric.Time || metric.Of(row.Unit).Kind != metric.Allocation && !t.group.Whole {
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
