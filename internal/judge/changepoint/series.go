package changepoint

import (
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/stats"
)

const (
	outliers = 0.04 // the share of points that may lie far out on one side
	leash    = 2.5  // how many deviations a point may count for, from its neighbours' median
)

// A series is levels made ready for fitting: outliers pulled in, and the rest
// measured from origin in units of noise.
type series struct {
	sums
	points []Point
	bands  []band // where each point's neighbours put it

	origin, noise float64
	threshold     float64 // the gain that noise does not reach
	least         float64 // the smallest change, in units of noise
	support       int     // more outliers than come in a row
}

type band struct{ low, high float64 }

func (b band) clamp(v, slack float64) float64 { return min(max(v, b.low-slack), b.high+slack) }

func newSeries(points []Point, rules Rules) *series {
	n := len(points)
	each := rules.Alpha / float64(n)
	s := &series{points: points, support: max(2, int(math.Ceil(math.Log(each)/math.Log(outliers))))}
	values, typical := split(points)
	floor := max(typical, rules.grain())
	s.bands = bandsOf(values, min(s.support-1, (n-1)/2))

	// Differences between neighbours show the noise, whatever the level does.
	// Among very few of them a step would pass for noise.
	s.noise = floor
	scattered := n > 4 || rules.Wanders
	if _, deviation := stats.Spread(differences(values)); scattered {
		s.noise = max(floor, deviation/math.Sqrt2)
	}
	for i, b := range s.bands {
		values[i] = b.clamp(values[i], leash*s.noise)
	}
	if scattered {
		s.noise = max(s.noise, clippedSpread(differences(values), floor*math.Sqrt2)/math.Sqrt2)
	}

	least, freedom := rules.Least, (n-1)/2
	if rules.Wanders {
		least, s.noise = max(least, 2*s.noise), max(s.noise, slowNoise(values))
	} else {
		freedom += ownFreedom
	}
	// Ramps of several lengths are tried at each point.
	t := critical(each/4, freedom)
	s.origin, s.threshold, s.least = values[0], t*t, least/s.noise
	for i, v := range values {
		values[i] = (v - s.origin) / s.noise
	}
	s.sums = sumsOf(values)
	return s
}

// value undoes the scaling of a level.
func (s *series) value(level float64) float64 { return s.origin + level*s.noise }

// bandsOf returns running medians, which keep steps and drop excursions of up to
// reach points. Near the ends, each band widens to let a slope carry on.
func bandsOf(values []float64, reach int) []band {
	bands := make([]band, len(values))
	sorted := make([]float64, 2*reach+1)
	for i := range values {
		centre := min(max(i, reach), len(values)-1-reach)
		near := values[centre-reach : centre+reach+1]
		copy(sorted, near)
		slices.Sort(sorted)
		median, onward := sorted[reach], sorted[reach]
		if i != centre && reach > 1 {
			onward += float64(i-centre) * stats.Median(differences(near))
		}
		bands[i] = band{min(median, onward), max(median, onward)}
	}
	return bands
}

// slowNoise returns the deviation that independent points would need, for the means
// of their blocks to scatter as these do. It is larger where neighbours err alike.
func slowNoise(values []float64) (noise float64) {
	const fewestBlocks = 8
	for size := 2; size <= 32 && len(values) >= fewestBlocks*size; size *= 2 {
		var means []float64
		for block := range slices.Chunk(values[:len(values)/size*size], size) {
			means = append(means, stats.Mean(block))
		}
		noise = max(noise, clippedSpread(differences(means), 0)*math.Sqrt(float64(size)/2))
	}
	return noise
}

// withHints adds a hint if the latest points lie far out, since only later ones can
// tell whether that is a step. In a short series it does the same for the first.
// Points that lie out there with the reference are a step already.
func (s *series) withHints(changes []Change) []Change {
	n := len(s.points)
	kindAt := func(end int) Kind {
		if s.points[end].Fixed {
			return Step
		}
		return Hint
	}
	old := n >= 8*s.support && kindAt(0) == Hint
	if count, level, far := s.strays(0, 1); count > 0 && !old && (changes == nil || changes[0].After >= count) {
		changes = slices.Insert(changes, 0, Change{Kind: kindAt(0), After: count - 1, By: count, From: far, To: level})
	}
	if count, level, far := s.strays(n-1, -1); count > 0 && (changes == nil || changes[len(changes)-1].By < n-count) {
		changes = append(changes, Change{Kind: kindAt(n - 1), After: n - count - 1, By: n - count, From: level, To: far})
	}
	return changes
}

// strays counts the points that lie far out on one side, from an end inwards. It
// returns the level that they left, and their own.
func (s *series) strays(end, inwards int) (count int, level, far float64) {
	var values []float64
	var side float64
	for i := end; len(values) < len(s.points)/2; i += inwards {
		p := s.points[i]
		nearest := s.bands[i].clamp(p.Value, 0)
		distance := p.Value - nearest
		if distance*side < 0 || math.Abs(distance) < max(math.Sqrt(s.threshold)*max(s.noise, p.Error), s.least*s.noise) {
			break
		}
		values, side, level = append(values, p.Value), distance, nearest
	}
	return len(values), level, stats.Median(values)
}
