package measure

import (
	"math"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
)

func TestSingleSideIntervalsCover(t *testing.T) {
	const runs = 1500
	misses := 0
	for seed := range uint64(runs) {
		m := &machine{seed: seed, noise: 0.03, layoutNoise: 0.01, processNoise: 0.01}
		s := m.compare(t, Options{Budget: 3 * time.Second, Stretch: time.Minute}, []workload{{cpu: µs}}).Summaries[0]
		if s.N < 6 || s.Margin() > 0.06 {
			t.Fatalf("seed %d: %+v", seed, s)
		}
		if s.Low > 1e-6 || s.High < 1e-6 {
			misses++
		}
	}
	// At 95%, more than 95 of 1,500 has a chance of about 1%.
	t.Logf("%d of %d intervals miss", misses, runs)
	if misses > 95 {
		t.Fail()
	}
}

func TestSingleSideFindsARareCost(t *testing.T) {
	m := &machine{seed: 1, noise: 0.01}
	r := m.compare(t, Options{Budget: 10 * time.Second}, []workload{{cpu: µs, rareEvery: 200_000, rareCPU: 100 * time.Millisecond}})
	if s := compare.Summaries(r.Run.Benchmarks[0], compare.Alpha)[0]; math.Abs(s.Center/1.5e-6-1) > 0.05 {
		t.Errorf("1 µs and 100 ms in every 200,000 operations gave %+v", s)
	}
}
