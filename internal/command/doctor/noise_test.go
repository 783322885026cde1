package doctor

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/host"
)

// simulate returns rounds whose ratio has a given spread around a given change,
// on a machine whose speed swings far more.
func simulate(random *rand.Rand, pairs int, spread, change float64) *result.Benchmark {
	b := &result.Benchmark{Method: result.Turns, End: result.OutOfTime, Outcomes: []result.Outcome{{State: result.Runs}, {State: result.Runs}}}
	for range pairs {
		base := 1e-3 * math.Exp(0.1*random.NormFloat64())
		head := base * (1 + change) * (1 + spread*random.NormFloat64())
		b.Rounds = append(b.Rounds, result.Round{Role: result.Counted, Method: result.Turns, Order: []int{0, 1}, Samples: []*result.Sample{
			{N: 40, Values: map[string]float64{metric.Time: base}}, {N: 40, Values: map[string]float64{metric.Time: head}},
		}})
	}
	return b
}

// TestForecastHolds asks package compare for its verdict on changes of the
// sizes that the doctor promised, after the times that it named.
func TestForecastHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	goal := Goal{Budget: 10 * time.Second, Tolerance: 0.02}
	const spread, pairs = 0.1, 2000
	starts := []time.Time{{}}
	for i := range pairs {
		starts = append(starts, time.Time{}.Add(time.Second+time.Duration(i)*200*time.Millisecond))
	}
	n := judge(simulate(random, pairs, spread, 0), result.Turns, starts, goal)
	if math.Abs(n.Spread/spread-1) > 0.05 || n.Round != 0.2 || math.Abs(n.Fixed-1) > 1e-6 {
		t.Fatalf("judged %+v", n)
	}
	for _, f := range append(n.Forecasts, Forecast{n.Smallest, goal.Budget.Seconds()}) {
		const runs = 200
		found := 0
		for range runs {
			b := simulate(random, int(math.Round((f.Seconds-n.Fixed)/n.Round)), spread, f.Change)
			if compare.Benchmark(b, result.Rules{Tolerance: goal.Tolerance, Family: 1}, result.OutOfTime)[0].Verdict == compare.Worse {
				found++
			}
		}
		if rate := float64(found) / runs; rate < 0.7 || rate > 0.92 {
			t.Errorf("%+v was found in %.2f of runs, want about 0.8", f, rate)
		}
	}
}

func TestFallingBack(t *testing.T) {
	b := simulate(rand.New(rand.NewPCG(1, 2)), 20, 0.1, 0)
	b.Why, b.Rounds[0].Method, b.Rounds[0].Role = "why", result.Shared, result.Superseded
	if n := judge(b, result.Shared, nil, Goal{}); n.Known() || n.Abandoned != "why" || n.Pairs != 1 {
		t.Errorf("judged %+v", n)
	}
}

func TestProbe(t *testing.T) {
	request := result.Request{N: 20}
	if cores := host.Cores(); len(cores) > 0 {
		request.Pin, request.Core = true, cores[0]
	}
	p := new(probe)
	defer p.Close(t.Context())
	for range 2 { // it starts anew after Close
		s, err := p.run(t.Context(), nil, request)
		if err != nil || s.N != 20 || s.Values[metric.Time] <= 0 || (s.Running > 0) != request.Pin {
			t.Fatalf("got %+v, %v", s, err)
		}
		p.Close(t.Context())
	}
}
