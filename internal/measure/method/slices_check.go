package method

import (
	"context"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/measure/size"
	"github.com/tare/tare/internal/result"
)

// A sleep that is under way when a process stops may end before it continues, so slices show as
// little as half of the time asleep. That time lowers the number of cores that are busy, which the
// machine's swings hardly move. So the checks here are on that number.

// leastBusy is the fewest cores, on average, that a benchmark must use or wait for.
const leastBusy = 0.85

// chances is how many pilot rounds a side has to show that.
const chances = 3

// Try implements Method. It asks that each side keep a core busy when it runs whole.
func (m *Slices) Try(ctx context.Context, t *Trial) (unsound string, err error) {
	if t.Size.Request(t.Size.Length).Expect < 2*briefSlice {
		return "its samples are too short to interleave", nil
	}
	request := t.Size.Request(min(t.Size.Length, t.Size.Long) / 2)
	request.Pause = t.Size.Pauses
	last := t.Calibration[len(t.Calibration)-1]
	reports := slices.ContainsFunc(t.Order, func(side int) bool { return len(last.Samples[side].Reported) > 0 })

	// A passing disturbance can only make a side look idle.
	doubted := stillIdle(t.Order, last)
	var pilots []result.Round
	for len(pilots) < chances && (len(doubted) > 0 || reports) {
		r, err := t.Pilot(ctx, request)
		if err != nil {
			return "", err
		}
		pilots, doubted = append(pilots, r), stillIdle(doubted, r)
		if r.Duration() > size.GoTestLength {
			break
		}
	}
	if len(doubted) > 0 {
		return "it spends time asleep or blocked", nil
	}
	m.reported = findReported(t, pilots)
	return "", nil
}

// stillIdle returns those of the sides that left the machine idle for much of a round.
func stillIdle(sides []int, r result.Round) []int {
	return slices.DeleteFunc(slices.Clone(sides), func(side int) bool {
		return busy(r.Samples[side])+r.Samples[side].Waiting() >= leastBusy
	})
}

// busy returns how many cores a sample used, on average.
func busy(s *result.Sample) float64 { return float64(s.CPU) / float64(max(s.Wall, 1)) }

func (m *Slices) Check(ctx context.Context, t *Trial) (unsound string, err error) {
	if slices.ContainsFunc(t.Heads(), func(head int) bool { return sleepDiffers(t, head) }) {
		return "the sides differ in time spent off the processor", nil
	}
	return "", m.noise.study(ctx, t)
}

// Pending implements Method. The long round that the check may be waiting for holds the trial open by itself.
func (*Slices) Pending(*Trial) (open bool, unsound string) { return false, "" }

func (*Slices) Lengthen(t *Trial) (unsound string) {
	idle := t.Sides()
	for _, r := range t.Long {
		idle = stillIdle(idle, r)
	}
	if len(idle) > 0 && len(t.Long) > 0 {
		return "it spends time asleep or blocked in long runs"
	}
	return ""
}

// sleepDiffers reports whether a head may sleep more or less than the base, by enough to matter.
// If it keeps another number of cores busy, that may be parallelism or the collector's work
// instead. Those are the same in a long round, where more of a sleep would show.
func sleepDiffers(t *Trial, head int) bool {
	if len(t.Counted) < FewestForCheck {
		return false
	}
	allowed := max(t.Tolerance/2, math.Abs(t.Change(head))/harmlessPart)
	short := stats.MeanOf(busyDifferences(t.Counted, head))
	switch {
	case !(math.Abs(short.Value) > max(allowed, short.Margin(sleepAlpha))):
		return false
	case len(t.Long) == 0:
		return !t.Size.Checked
	}
	long := busyDifferences(slices.Concat(t.Counted, t.Long), head)[len(t.Counted):]
	hidden := math.Copysign(1, short.Value) * (stats.Mean(long) - short.Value)
	return hidden > allowed
}

// busyDifferences returns, for each round, the logarithm of the cores that a head kept busy
// over those that the base did, less what came by chance from waiting for a core.
func busyDifferences(rounds []result.Round, head int) []float64 {
	differences := result.Each(rounds, func(r result.Round) float64 { return math.Log(busy(r.Samples[head]) / busy(r.Samples[0])) })
	for i, chance := range compare.DueToWaiting(differences, rounds, head) {
		differences[i] -= chance
	}
	return differences
}
