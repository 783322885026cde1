package compare

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
)

// Modes are two speeds at which a benchmark's processes run. Its row is about the mean over both.
// The 95% intervals here only describe that, and are rough: they take each round's modes as known, and its layout as new.
type Modes struct {
	Fast, Slow Mode

	// AbsentOnOneCore says that with GOMAXPROCS at 1 there was only one mode.
	AbsentOnOneCore bool
}

// A Mode is one of those speeds. Numbers that do not exist are NaN.
type Mode struct {
	Base, Head           float64 // mean seconds for an operation
	Change               Range   // head/base - 1
	BaseShare, HeadShare Range   // of the side's samples
}

// A Range is an estimate and its interval.
type Range struct{ Value, Low, High float64 }

const (
	// leastModeRatio is how many times slower the slow mode is, at least.
	leastModeRatio = 1.15

	// A side that waited for a core used no more CPU time. So leastInCPU of the gap must show there.
	leastInCPU = 0.5

	// Repeats count once there are leastRepeats. One shows the modes if its sides lie half their gap apart.
	leastRepeats = 4

	// A gap lasts if they show it by lastingErrors standard errors.
	lastingErrors = 2

	// A new run may draw its mode again, so even modes that are there show in only leastShowing of
	// the repeats. Those that are not seem to show in up to mostStalled.
	leastShowing, mostStalled = 1.0 / 3, 0.2

	// A pair is outlying if it lies outlyingDeviations out, and no more than outlyingShare of the others lie further.
	outlyingDeviations, outlyingShare = 1.5, 0.15
)

// FindModes returns the modes of a benchmark's time on the base and on a side, or nil if it has only one.
func FindModes(b *result.Benchmark, side int) *Modes {
	p := pairsByMode{side: side, rounds: make(map[[2]bool][]result.Round)}
	// In other rounds the machine's own swings would pass for modes.
	var rounds []result.Round
	var places []int
	for i, r := range b.Rounds {
		if r.Role == result.Counted && interleaved(r, side) {
			rounds, places = append(rounds, r), append(places, i)
		}
	}
	logs := func(side int) []float64 {
		return result.Each(rounds, func(r result.Round) float64 { return math.Log(r.Pace(side)) })
	}
	found, ok := stats.TwoModes(logs(0), logs(side))
	if !ok || found.Gap < math.Log(leastModeRatio) {
		return nil
	}

	typical := stats.Median(result.Each(rounds, p.logRatio))
	gaps := make(map[result.Role][]float64) // in the repeats of pairs whose modes differ
	for i, slow := range found.High {
		p.rounds[slow], p.count = append(p.rounds[slow], rounds[i]), p.count+1
		for _, repeat := range repeatsOf(b, places[i]) {
			if slow[0] != slow[1] && interleaved(repeat, side) {
				direction := math.Copysign(1, p.logRatio(rounds[i])-typical)
				gaps[repeat.Role] = append(gaps[repeat.Role], direction*(p.logRatio(repeat)-typical))
			}
		}
	}
	lasting, absent := whatRepeatsShow(gaps[result.Brief], gaps[result.OneCore], found.Gap)
	// Modes that overlap look like any other noise, but for what is particular to false sharing.
	believed := found.Distinct || lasting && (found.Separate || absent)
	if !believed || !(p.gapInCPU() > leastInCPU*found.Gap) {
		return nil
	}
	return &Modes{Fast: p.mode(false), Slow: p.mode(true), AbsentOnOneCore: absent}
}

// whatRepeatsShow takes the gaps between sides that were a given gap apart, when they ran again and then
// on one core. It reports whether a mode lasts from one run to the next, and whether one core has only one.
func whatRepeatsShow(again, oneCore []float64, gap float64) (lasting, absent bool) {
	kept, left := stats.MedianOf(again), stats.MedianOf(oneCore)
	lasting = kept.N >= leastRepeats && kept.Value > gap/2 && kept.Value > lastingErrors*kept.Error
	switch {
	case left.N < leastRepeats:
		return lasting, false
	case lasting:
		return true, left.Value+left.Error < kept.Value/2
	}
	return false, shareBeyond(again, gap/2) >= leastShowing && shareBeyond(oneCore, gap/2) <= mostStalled
}

// shareBeyond returns the part of xs that lies further than limit from zero.
func shareBeyond(xs []float64, limit float64) float64 {
	beyond := slices.DeleteFunc(slices.Clone(xs), func(x float64) bool { return math.Abs(x) <= limit })
	return float64(len(beyond)) / float64(len(xs))
}

// repeatsOf returns the rounds that were taken briefly in the processes of the one at an index.
func repeatsOf(b *result.Benchmark, index int) []result.Round {
	later := b.Rounds[index+1:]
	end := slices.IndexFunc(later, func(r result.Round) bool { return r.Role != result.Brief && r.Role != result.OneCore })
	if end < 0 {
		return later
	}
	return later[:end]
}

// Outlies reports whether the last of some rounds may have met the base and a side in different modes.
func Outlies(rounds []result.Round, side int) bool {
	ratios := result.Each(rounds, pairsByMode{side: side}.logRatio)
	typical, deviation := stats.Spread(ratios)
	for i := range ratios {
		ratios[i] -= typical
	}
	distance := math.Abs(ratios[len(ratios)-1])
	far := distance > max(math.Log(leastModeRatio), outlyingDeviations*deviation)
	return len(rounds) >= leastRepeats && far && shareBeyond(ratios, distance) <= outlyingShare
}

// interleaved reports whether the base and a side met the same moments in a round.
func interleaved(r result.Round, side int) bool {
	base, head := r.Samples[0], r.Samples[side]
	return base != nil && head != nil && (r.Method == result.Shared || r.Method == result.Sliced && base.Wall > r.Slice)
}

// pairsByMode holds rounds by whether the base and the side were slow in them.
type pairsByMode struct {
	side   int
	rounds map[[2]bool][]result.Round
	count  int
}

func (p pairsByMode) logRatio(r result.Round) float64 { return math.Log(r.Pace(p.side) / r.Pace(0)) }

// gapInCPU returns how much further apart the sides' CPU times lie when their modes differ, as a logarithm.
func (p pairsByMode) gapInCPU() float64 {
	cpuRatios := func(baseSlow, headSlow bool) []float64 {
		return result.Each(p.rounds[[2]bool{baseSlow, headSlow}], func(r result.Round) float64 {
			base, head := r.Samples[0], r.Samples[p.side]
			return math.Log(float64(head.CPU) / float64(head.N) / (float64(base.CPU) / float64(base.N)))
		})
	}
	alike := stats.Median(slices.Concat(cpuRatios(false, false), cpuRatios(true, true)))
	var distances []float64
	for _, ratio := range slices.Concat(cpuRatios(false, true), cpuRatios(true, false)) {
		distances = append(distances, math.Abs(ratio-alike))
	}
	return stats.Median(distances)
}

func (p pairsByMode) mode(slow bool) Mode {
	both, onlyBase, onlyHead := p.rounds[[2]bool{slow, slow}], p.rounds[[2]bool{slow, !slow}], p.rounds[[2]bool{!slow, slow}]
	describe := func(side int, rounds []result.Round) (mean float64, share Range) {
		low, high := stats.Proportion(len(rounds), p.count, Alpha)
		mean = stats.Mean(result.Each(rounds, func(r result.Round) float64 { return r.Pace(side) }))
		return mean, Range{float64(len(rounds)) / float64(p.count), low, high}
	}
	var m Mode
	m.Base, m.BaseShare = describe(0, slices.Concat(both, onlyBase))
	m.Head, m.HeadShare = describe(p.side, slices.Concat(both, onlyHead))

	// Both sides are seldom in a rare mode at once. Then each is compared with the other's other
	// mode, and the change in that is taken out.
	ratio := func(rounds []result.Round) stats.Estimate { return stats.MeanOf(result.Each(rounds, p.logRatio)) }
	change := ratio(both)
	a, b, other := ratio(onlyBase), ratio(onlyHead), ratio(p.rounds[[2]bool{!slow, !slow}])
	indirect := stats.Estimate{
		Value: a.Value + b.Value - other.Value, Error: math.Hypot(math.Hypot(a.Error, b.Error), other.Error), N: min(a.N, b.N, other.N),
	}
	if indirect.N > change.N {
		change = indirect
	}
	m.Change = Range{math.NaN(), math.NaN(), math.NaN()}
	if margin := change.Margin(Alpha); change.N >= 2 {
		m.Change = Range{math.Expm1(change.Value), math.Expm1(change.Value - margin), math.Expm1(change.Value + margin)}
	}
	return m
}
