package compare

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// Head's threads wait for a core in a third of its processes, and that is all that varies.
func TestWaitsInSomeProcessesAreNotTheSame(t *testing.T) {
	b := benchmark(values{"ns/op", 100, 100, 0.001})
	b.Rounds = b.Rounds[:6]
	for _, i := range []int{1, 4} {
		head := b.Rounds[i].Samples[1]
		head.Values[metric.Time] *= math.Exp(0.3)
		head.Total, head.Waited = 10*time.Millisecond, 3*time.Millisecond
	}
	if r := report(b).Rows[0]; r.Verdict != Unsure || r.High < 0.117 {
		t.Errorf("%s, from %+.3f to %+.3f", r.Verdict, r.Low, r.High)
	}
}

// waitingRow compares sides whose noise is mostly from waiting for a core. Head waits for a further
// share of its time, and each share costs 0.4 of itself. Unless seen, the samples do not record it.
func waitingRow(seed uint64, further float64, seen bool) Row {
	random := rand.New(rand.NewPCG(seed, 1))
	sample := func(further float64) *result.Sample {
		waiting := 0.6*random.Float64() + further
		s := &result.Sample{Total: time.Second}
		s.Set(100*math.Exp(0.4*waiting+0.05*random.NormFloat64()), "ns/op")
		if seen {
			s.Waited = time.Duration(waiting * float64(s.Total))
		}
		return s
	}
	b := benchmark()
	b.Rounds = b.Rounds[:0]
	for range 30 {
		b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Samples: []*result.Sample{sample(0), sample(further)}})
	}
	return report(b).Rows[0]
}

// Where one side waits more by chance, its time is off too. That must not be a second way to miss.
func TestCorrectionForWaitingKeepsTheConfidence(t *testing.T) {
	t.Parallel()
	const reports = 20000
	misses := make(map[bool]int)
	for seed := range uint64(reports) {
		for _, seen := range []bool{false, true} {
			if r := waitingRow(seed, 0, seen); r.Low > 0 || r.High < 0 {
				misses[seen]++
			}
		}
	}
	if misses[true] > misses[false]*6/5 {
		t.Errorf("of %d intervals, %d miss with the correction, and %d without", reports, misses[true], misses[false])
	}
}

func TestChangeInWaitingKeepsItsSize(t *testing.T) {
	const reports, further = 200, 0.3
	truth := math.Expm1(0.4 * further)
	var right int
	for seed := range uint64(reports) {
		if r := waitingRow(seed, further, true); r.Verdict == Worse && r.Low <= truth && truth <= r.High {
			right++
		}
	}
	if right < reports*95/100 {
		t.Errorf("%d of %d rows are worse by the true size", right, reports)
	}
}
