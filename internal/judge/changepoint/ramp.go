package changepoint

// A window is the points from lo up to, but not including, hi.
type window struct{ lo, hi int }

// A ramp is flat up to point a, straight from there to point b, and flat again. A
// step is a ramp with b = a+1, and a line is one that spans its window.
type ramp struct {
	a, b     int
	from, to float64
	gain     float64 // how much less squared error it leaves than one flat level does
}

// sums fits a ramp in constant time. Element i of each covers the points before i.
type sums struct{ y, xy []float64 }

func sumsOf(values []float64) sums {
	s := sums{make([]float64, len(values)+1), make([]float64, len(values)+1)}
	for i, v := range values {
		s.y[i+1], s.xy[i+1] = s.y[i]+v, s.xy[i]+float64(i)*v
	}
	return s
}

// fit regresses the values in w on a shape that rises from 0 at a to 1 at b.
func (s sums) fit(w window, a, b int) ramp {
	n, rise, top := float64(w.hi-w.lo), float64(b-a), float64(w.hi-b)
	shape := (rise-1)/2 + top
	squares := (rise-1)*(2*rise-1)/(6*rise) + top
	product := (s.xy[b]-s.xy[a+1]-float64(a)*(s.y[b]-s.y[a+1]))/rise + s.y[w.hi] - s.y[b]
	mean := (s.y[w.hi] - s.y[w.lo]) / n
	covariance := product - shape*mean
	height := covariance / (squares - shape*shape/n)
	from := mean - height*shape/n
	return ramp{a: a, b: b, from: from, to: from + height, gain: height * covariance}
}

func (s sums) line(w window) ramp { return s.fit(w, w.lo, w.hi-1) }

func (s sums) bestStep(w window) ramp {
	best := s.fit(w, w.lo, w.lo+1)
	for a := w.lo + 1; a < w.hi-1; a++ {
		best = better(best, s.fit(w, a, a+1))
	}
	return best
}

// bestRamp moves each end in turn, starting once from a step and once from a line.
func (s sums) bestRamp(w window) ramp {
	improve := func(r ramp) ramp {
		for range 10 {
			before := r
			for a := w.lo; a < r.b; a++ {
				r = better(r, s.fit(w, a, r.b))
			}
			for b := r.a + 1; b < w.hi; b++ {
				r = better(r, s.fit(w, r.a, b))
			}
			if r == before {
				break
			}
		}
		return r
	}
	return better(improve(s.bestStep(w)), improve(s.line(w)))
}

func better(old, next ramp) ramp {
	if next.gain > old.gain {
		return next
	}
	return old
}
