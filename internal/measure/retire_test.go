package measure

import (
	"slices"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
)

// A head that is let go at the first chance must still have met every check.
func TestRetiredHeadKeepsItsChecks(t *testing.T) {
	plain := workload{cpu: µs}
	flushes := workload{cpu: µs, rareEvery: 500_000, rareCPU: 125 * time.Millisecond}
	opts := Options{
		Enough:  func(*result.Benchmark, result.Rules) bool { return false },
		Retires: func(_ *result.Benchmark, _ result.Rules, head int) bool { return head == 1 },
	}
	for seed := range uint64(10) {
		m := &machine{seed: seed, noise: 0.01}
		r := m.compare(t, opts, []workload{plain, plain, plain})
		retired, other := r.Rows[0], r.Rows[slices.IndexFunc(r.Rows, func(row compare.Row) bool { return row.Side == 2 })]
		if stats.LookShare(retired.Pairs) == 0 || 2*retired.Pairs > other.Pairs {
			t.Errorf("seed %d: the retired head has %d pairs, and the other %d", seed, retired.Pairs, other.Pairs)
		}

		row := m.compare(t, opts, []workload{plain, flushes, plain}).Rows[0]
		if row.Change < 0.15 {
			t.Errorf("seed %d: a rare cost of 25%% shows as %.3f after %d pairs", seed, row.Change, row.Pairs)
		}
	}
}
