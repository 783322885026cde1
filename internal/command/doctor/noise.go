package doctor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/host"
)

// A Goal is how tare ab would be run.
type Goal struct {
	Budget    time.Duration // for one benchmark
	Tolerance float64
}

// Noise is how one method fared in comparing a workload with itself.
type Noise struct {
	Method result.Method `json:"method"`
	Pairs  int           `json:"pairs"`

	// Abandoned, if not empty, is why the engine gave this method up for turns.
	Abandoned string `json:"abandoned,omitempty"`

	// The rest is zero unless [Noise.Known].
	Spread    float64    `json:"spread"`   // the standard deviation of one pair's ratio
	Round     float64    `json:"-"`        // seconds for one pair
	Fixed     float64    `json:"-"`        // seconds for the pilot and the checks
	Smallest  float64    `json:"smallest"` // the least change that the budget settles
	Forecasts []Forecast `json:"forecasts"`
}

// Known reports whether there were enough pairs to judge by.
func (n Noise) Known() bool { return n.Pairs >= stats.FirstLook }

// A Forecast is about how long a change of some size takes to settle.
type Forecast struct {
	Change  float64 `json:"change"`
	Seconds float64 `json:"seconds"`
}

// measureNoise divides a time between the methods that this machine allows.
func (r *Report) measureNoise(ctx context.Context, console command.Console, total time.Duration) error {
	methods := []result.Method{result.Shared, result.Turns}
	if len(host.Cores()) == 0 {
		methods = methods[1:]
	}
	for _, method := range methods {
		n, err := try(ctx, console, r.Goal, method, total/time.Duration(len(methods)))
		if err != nil {
			return err
		}
		r.Noise = append(r.Noise, n)
	}
	return nil
}

// try has the engine compare the probe with itself for a fixed time.
func try(ctx context.Context, console command.Console, goal Goal, method result.Method, limit time.Duration) (Noise, error) {
	b := &result.Benchmark{Name: "Probe", Outcomes: []result.Outcome{{State: result.Runs}, {State: result.Runs}}}
	group := measure.Group{Subjects: []subject.Subject{new(probe), new(probe)}, Benchmarks: []*result.Benchmark{b}}
	group.Can = subject.Capabilities{GoTest: true, Coexist: true, SeekAtOnce: true, Pin: method == result.Shared}
	// The count keeps it from stopping at a verdict.
	sampling := measure.Options{Budget: goal.Budget, Count: math.MaxInt32}
	engine := measure.New(sampling, result.Rules{Tolerance: goal.Tolerance, Family: 1}, rand.Uint64())
	var starts []time.Time
	engine.Progress = func(*result.Benchmark, int) { starts = append(starts, awake.Now()) }
	console.Status(fmt.Sprintf("measuring noise (%s) for %v", methodName(method), limit.Round(time.Millisecond)))
	limited, cancel := awake.WithTimeout(ctx, limit)
	defer cancel()
	if err := engine.Measure(limited, group); err != nil || ctx.Err() != nil {
		return Noise{}, cmp.Or(ctx.Err(), err)
	}
	return judge(b, method, starts, goal), nil
}

// judge sums up the rounds of b that used a method. starts holds when the pilot
// and each round began.
func judge(b *result.Benchmark, method result.Method, starts []time.Time, goal Goal) Noise {
	n := Noise{Method: method}
	if method == result.Shared && b.Method == result.Turns {
		n.Abandoned = b.Why
	}
	// Rounds that a check set aside show the noise as well as any, but differ in
	// length from those that came after. The more numerous are used.
	type series struct{ base, head, seconds []float64 }
	byRole := map[result.Role]*series{result.Counted: {}, result.Superseded: {}}
	step := 0
	for _, r := range b.Rounds {
		s := byRole[r.Role]
		if s == nil {
			continue
		}
		step++
		if r.Method == method {
			base, head := result.Pairs([]result.Round{r}, 1, metric.Time)
			s.base, s.head = append(s.base, base...), append(s.head, head...)
			if step+1 < len(starts) {
				s.seconds = append(s.seconds, starts[step+1].Sub(starts[step]).Seconds())
			}
		}
	}
	s := byRole[result.Counted]
	if other := byRole[result.Superseded]; len(other.base) > len(s.base) {
		s = other
	}
	n.Pairs = len(s.base)
	if !n.Known() {
		return n
	}
	n.Spread = stats.LogRatio(s.base, s.head).Error * math.Sqrt(float64(n.Pairs))
	// Checks lengthen only some rounds, and the early ones at that.
	n.Round = stats.Median(s.seconds[len(s.seconds)/2:])
	n.Fixed = starts[1].Sub(starts[0]).Seconds() + max(stats.Mean(s.seconds)-n.Round, 0)*float64(len(s.seconds))
	n.forecast(goal)
	return n
}

// forecast works out what this noise allows in a report of one benchmark.
func (n *Noise) forecast(goal Goal) {
	pairs := max(int((goal.Budget.Seconds()-n.Fixed)/n.Round), stats.FirstLook)
	n.Smallest = math.Expm1(n.reach(pairs, goal.Tolerance))
	for _, change := range []float64{0.02, 0.05, 0.10} {
		n.Forecasts = append(n.Forecasts, Forecast{change, n.Fixed + n.Round*float64(n.pairsFor(change, goal.Tolerance))})
	}
}

// reach returns the logarithm of the least change that so many pairs would find
// four times in five, if the time ran out there.
func (n *Noise) reach(pairs int, tolerance float64) float64 {
	const power = 0.84 // the normal distribution's 80th percentile
	e := stats.Estimate{Error: n.Spread / math.Sqrt(float64(pairs)), N: pairs}
	// An estimate of under half the tolerance is never called a change.
	return max(e.Margin(compare.Alpha*stats.FinalShare), math.Log1p(tolerance/2)) + power*e.Error
}

// pairsFor returns about the fewest pairs that have a change within reach.
func (n *Noise) pairsFor(change, tolerance float64) int {
	const most = 1 << 24
	pairs := stats.FirstLook
	for pairs < most && n.reach(pairs, tolerance) > math.Log1p(change) {
		pairs += 1 + pairs/16
	}
	return pairs
}
