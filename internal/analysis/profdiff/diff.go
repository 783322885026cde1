package profdiff

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tare/tare/internal/judge/stats"
)

// Sides holds the profiles of a base and a head, by round. The two profiles of
// a round were taken close together, each from a process of its own.
type Sides [2][]*Profile

// rounds returns how many profiles the head has. The base has as many, or none.
func (s Sides) rounds() int { return len(s[1]) }

// Filter returns s with only the stacks that keep accepts.
func (s Sides) Filter(keep func(side int, s Stack) bool) (kept Sides) {
	for side, profiles := range s {
		for _, p := range profiles {
			stacks := slices.DeleteFunc(slices.Clone(p.Stacks), func(stack Stack) bool { return !keep(side, stack) })
			kept[side] = append(kept[side], &Profile{Stacks: stacks, tick: p.tick, exact: p.exact})
		}
	}
	return kept
}

// A Series is the cost of some stacks, by side and round.
type Series struct {
	values   [2][]float64
	variance [2]float64 // from sampling, summed over the rounds
	sides    Sides
}

func (s Sides) series() *Series {
	n := s.rounds()
	return &Series{values: [2][]float64{make([]float64, n), make([]float64, n)}, sides: s}
}

func (s *Series) add(side, round int, stack Stack) {
	s.values[side][round] += stack.Value
	s.variance[side] += stack.Variance
}

// Group adds up the stacks that have the same key, but for those that key rejects.
func Group[K comparable](sides Sides, key func(side int, s Stack) (K, bool)) map[K]*Series {
	groups := make(map[K]*Series)
	for side, profiles := range sides {
		for round, p := range profiles {
			for _, stack := range p.Stacks {
				k, ok := key(side, stack)
				if !ok {
					continue
				}
				if groups[k] == nil {
					groups[k] = sides.series()
				}
				groups[k].add(side, round, stack)
			}
		}
	}
	return groups
}

// Sum adds up the stacks that keep accepts, or all of them if keep is nil.
func (s Sides) Sum(keep func(side int, s Stack) bool) *Series {
	kept := Group(s, func(side int, stack Stack) (bool, bool) { return true, keep == nil || keep(side, stack) })[true]
	if kept == nil {
		return s.series()
	}
	return kept
}

// Mean returns the cost on one side.
func (s *Series) Mean(side int) float64 {
	if len(s.values[side]) == 0 {
		return 0
	}
	return stats.Mean(s.values[side])
}

// Errors returns the standard error that sampling gives the cost on each side.
func (s *Series) Errors() (errors [2]float64) {
	for side, variance := range s.variance {
		errors[side] = math.Sqrt(variance) / float64(max(s.sides.rounds(), 1))
	}
	return errors
}

// A Diff is how a cost differs between the sides.
type Diff struct {
	Base, Head float64
	Errors     [2]float64     // of those two, from sampling
	Change     stats.Estimate // of Head - Base
}

// Beyond reports whether the change is more than noise, which it would seem by
// chance with probability alpha.
func (d Diff) Beyond(alpha float64) bool {
	return math.Abs(d.Change.Value) > d.Change.Margin(alpha)
}

// Factor returns how many times the larger cost is the smaller.
func (d Diff) Factor() float64 { return max(d.Base, d.Head) / min(d.Base, d.Head) }

// Diff compares the sides. Its error is the larger of what the spread between
// rounds shows and what the number of samples allows.
//
// Steady, if not nil, is the cost of other code that is known not to have
// changed. Whatever moves it is the machine, so the part of the difference that
// goes with it from round to round is taken out.
func (s *Series) Diff(steady *Series) Diff {
	d := Diff{Base: s.Mean(0), Head: s.Mean(1), Errors: s.Errors()}
	rounds := s.sides.rounds()
	if rounds < 2 {
		// With no spread to go by, allow for that between any two runs.
		const drift, normal = 0.05, 1000
		d.Change = stats.Estimate{Value: d.Head - d.Base, Error: math.Hypot(s.samplingError(), drift*min(d.Base, d.Head)), N: normal}
		return d
	}
	d.Change = stats.Difference(s.values[0], s.values[1])
	if adjusted, ok := s.against(steady); ok && adjusted.Error < d.Change.Error {
		d.Change = adjusted
		d.Head = max(d.Base+adjusted.Value, 0)
	}
	d.Change.Error = max(d.Change.Error, s.samplingError())
	if pooled := s.pooled(d); s.sides[1][0].tick > 0 && pooled.Margin(0.01) < d.Change.Margin(0.01) {
		d.Change = pooled
	}
	return d
}

// pooled returns d's change with its spread eked out by that of CPU time on a
// noisy machine. A few rounds say so little of their own spread that they would
// leave even a tenfold change in doubt.
func (s *Series) pooled(d Diff) stats.Estimate {
	const swing, degrees = 0.2, 5
	e := d.Change
	assumed := math.Pow(s.samplingError(), 2) + swing*swing*(d.Base*d.Base+d.Head*d.Head)/float64(e.N)
	variance := (degrees*assumed + float64(e.N-1)*e.Error*e.Error) / float64(degrees+e.N-1)
	return stats.Estimate{Value: e.Value, Error: max(e.Error, math.Sqrt(variance)), N: e.N + degrees}
}

// against regresses the differences of s on those of steady, whose true mean is
// zero, and returns the intercept.
func (s *Series) against(steady *Series) (e stats.Estimate, ok bool) {
	const fewestRounds = 6
	n := s.sides.rounds()
	if steady == nil || n < fewestRounds || s.Mean(0) == 0 || s.Mean(1) == 0 {
		return e, false
	}
	x, y := steady.differences(), s.differences()
	drift := stats.MeanOf(x)
	if drift.Error == 0 || math.Abs(drift.Value) > drift.Margin(0.01) {
		return e, false // it is not steady after all
	}
	intercept, slope := stats.Line(x, y)
	var squares float64
	for i := range x {
		squares += math.Pow(y[i]-intercept-slope*x[i], 2)
	}
	leverage := 1/float64(n) + math.Pow(drift.Value/drift.Error, 2)/float64(n*(n-1))
	// The slope costs one degree of freedom.
	return stats.Estimate{Value: intercept, Error: math.Sqrt(squares / float64(n-2) * leverage), N: n - 1}, true
}

func (s *Series) differences() []float64 {
	return floats.SubTo(make([]float64, s.sides.rounds()), s.values[1], s.values[0])
}

// samplingError returns the standard error that sampling alone gives the difference.
func (s *Series) samplingError() float64 {
	var variance float64
	for side, profiles := range s.sides {
		var own, total, tick float64
		for round, p := range profiles {
			tick += p.tick / float64(len(profiles))
			if p.exact > 0 {
				own, total = own+s.values[side][round], total+p.exact
			}
		}
		// Of a known total, only the division is left to chance.
		rest := 1.0
		if total > 0 {
			rest = max(1-own/total, 0)
		}
		// A cost that drew no samples is not thereby zero.
		variance += s.variance[side]*rest + 2*tick*tick
	}
	return math.Sqrt(variance) / float64(max(s.sides.rounds(), 1))
}
