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
	return late/lateWork >= early/earlyWork*2/3 && g.steady()
}

// steady reports whether it rose at least three times as far as it fell, after the
// first quarter. Even the troughs of mere noise rise, as later readings grow fewer.
func (g gauge) steady() bool {
	var rose, fell float64
	for i := len(g.values)/4 + 1; i < len(g.values); i++ {
		step := g.values[i] - g.values[i-1]
		rose, fell = rose+max(step, 0), fell+max(-step, 0)
	}
	return rose >= 3*fell
}
