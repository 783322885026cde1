package gctune

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/subject"
)

// rounds has the sampling loop time the settings in turns, as sides of which the default is
// the base. It takes the least number of rounds, and more while the budget lasts.
func (t *tuner) rounds(ctx context.Context, budget time.Duration) error {
	r := t.result
	sides := []*Trial{r.Default()}
	for _, trial := range r.Trials {
		if trial != sides[0] && trial.timed() {
			sides = append(sides, trial)
		}
	}
	b := &result.Benchmark{Name: r.Name, Outcomes: slices.Repeat([]result.Outcome{{State: result.Runs}}, len(sides))}
	group := measure.Group{Benchmarks: []*result.Benchmark{b}, Sized: true}
	for _, trial := range sides {
		group.Subjects = append(group.Subjects, settingSubject{t, trial})
	}
	engine := measure.Engine{
		Options: measure.Options{
			Budget: max(budget, time.Nanosecond), Count: t.Rounds,
			// Its intervals spend no confidence on stopping early.
			Enough:   func(*result.Benchmark, result.Rules) bool { return false },
			Contends: func(side, rounds int) bool { return t.contends(sides, side, rounds) },
		},
		Seed: t.seed, Now: t.clock.Now, Suspended: t.clock.Suspended,
		Progress: func(_ *result.Benchmark, rounds int) { r.Rounds = rounds },
	}
	if err := engine.Measure(ctx, group); err != nil {
		return err
	}
	if b.Outcomes[0].State != result.Runs {
		return &b.Outcomes[0]
	}
	counted := b.With(result.Counted)
	r.Rounds = len(counted)
	for side, trial := range sides {
		if trial.timed() {
			trial.Times = result.Values(counted, side, metric.Time)
		}
	}
	return ctx.Err()
}

// contends reports whether a side takes part after so many rounds. Those beyond the least
// go to the settings that could be recommended, and to the default while there are any.
func (t *tuner) contends(sides []*Trial, side, rounds int) bool {
	switch {
	case rounds < t.Rounds:
		return true
	case side == 0:
		return rounds < mostRounds && slices.ContainsFunc(sides[1:], t.result.eligible)
	}
	return t.result.eligible(sides[side])
}

// A settingSubject presents a setting to the sampling loop. Each sample is a process of its own.
type settingSubject struct {
	tuner *tuner
	trial *Trial
}

func (s settingSubject) Open(context.Context, subject.Opening, []*result.Benchmark) (subject.Process, error) {
	return s, nil
}

func (settingSubject) Seek(context.Context, *result.Benchmark) error { return nil }

func (settingSubject) Close(context.Context) {}

func (s settingSubject) Start(context.Context, *result.Benchmark, result.Request) (subject.Running, error) {
	return subject.Unpausable(func(ctx context.Context) (*result.Sample, error) {
		seconds, err := s.tuner.run(ctx, s.trial)
		if err == nil && !s.trial.timed() {
			err = &result.Outcome{State: result.Failed, Reason: fmt.Sprint(s.trial.Setting, ": ", s.trial.Reason)}
		}
		return &result.Sample{N: s.tuner.result.N, Values: map[string]float64{metric.Time: seconds}}, err
	}), nil
}
