package macro

import "slices"

// A gauge is something that may leak, as read at rest after each stage of load.
type gauge struct {
	floor  float64   // the least growth that counts, in a quarter of the stages
	work   []float64 // the requests so far, or else the stages
	values []float64
}

// troughs returns for each reading the least that it or a later one had. Only that
// was never given back, so a sawtooth is flat until its last tooth.
func (g gauge) troughs() []float64 {
	troughs := slices.Clone(g.values)
	for i := len(troughs) - 2; i >= 0; i-- {
		troughs[i] = min(troughs[i], troughs[i+1])
	}
	return troughs
}

// growth returns how much the troughs rose from one quarter's end to a later
// one's, and the work that was done meanwhile.
func (g gauge) growth(from, to int) (rise, work float64) {
	troughs, stages := g.troughs(), len(g.values)-1
	from, to = stages*from/4, stages*to/4
	return troughs[to] - troughs[from], g.work[to] - g.work[from]
}

// suspect reports whether it grew enough, and late enough, to be watched for longer.
func (g gauge) suspect() bool {
	late, _ := g.growth(2, 4)
	return late >= g.floor
}

// leaks reports whether it grew in every quarter after the first, which is left
// for warming up, and not ever more slowly, as a pool or a cache that fills does.
func (g gauge) leaks() bool {
	for quarter := 1; quarter < 4; quarter++ {
		if rise, _ := g.growth(quarter, quarter+1); rise < g.floor {
			return false
		}
	}
	early, earlyWork := g.growth(1, 3)
	late, lateWork := g.growth(3, 4)
	// The last reading has no later one to show that it was only a passing peak.
	stages := len(g.values) - 1
	rising := g.values[stages-1] > g.values[stages*3/4] && g.values[stages] > g.values[stages*7/8]
	return rising && late/lateWork >= early/earlyWork/2
}
