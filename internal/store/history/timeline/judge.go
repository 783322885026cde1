package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tare/tare/internal/judge/changepoint"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// fill works out a series from its readings.
func (s *Series) fill(commits []*Commit, sources []source, rules result.Rules) {
	all := observe(commits, sources)
	sc := scale{linear: slices.ContainsFunc(all, func(o observation) bool { return o.value <= 0 || o.base <= 0 })}
	tracks := tracksOf(all, sc)
	s.Breaks = breaksOf(commits, all)
	s.Inconclusive = !slices.ContainsFunc(tracks, (*track).conclusive)
	for _, t := range tracks {
		s.Points = append(s.Points, t.points()...)
		j := judge{track: t, unit: s.Unit, direction: rules.Metric(s.Unit).Better, rules: changepoint.Rules{
			Alpha:   compare.Alpha / float64(max(rules.Family, 1)*len(tracks)),
			Least:   t.least(s.Unit, rules.Tolerance),
			Wanders: t.basis == Alone,
		}}
		for _, f := range j.findings() {
			s.add(f)
		}
	}
	s.addUnjudged(all, sc)
	slices.SortStableFunc(s.Points, func(a, b Point) int { return a.Commit - b.Commit })
	slices.SortStableFunc(s.Findings, func(a, b Finding) int { return cmp.Or(a.By-b.By, b.After-a.After) })
}

// conclusive reports whether a track is long enough to show a large step.
func (t *track) conclusive() bool {
	n := len(t.marks)
	const fewestRatios, fewestAlone = 4, 8 // to tell a step from an outlier
	return t.basis == Chained || n > 1 && t.marks[0].exact || n >= fewestRatios && t.basis == Common || n >= fewestAlone
}

// least returns the smallest change to report, as a difference of levels.
func (t *track) least(unit string, tolerance float64) float64 {
	sizes := make([]float64, len(t.marks))
	for i, m := range t.marks {
		sizes[i] = math.Abs(m.now)
	}
	if t.linear {
		return max(metric.Of(unit).Floor, tolerance*stats.Mean(sizes), 1e-100)
	}
	return math.Log1p(max(tolerance, metric.Of(unit).Floor/stats.Median(sizes)))
}

// add keeps a finding, unless it is one that is known. A step that two tracks both
// saw lies where their spans overlap.
func (s *Series) add(f Finding) {
	// A track's findings come in order, so a match is most often near the end.
	for i, old := range slices.Backward(s.Findings) {
		if old.After >= f.By || f.After >= old.By || (old.To > old.From) != (f.To > f.From) {
			continue
		}
		switch {
		case f.Verdict == compare.Unsure:
		case old.Verdict == compare.Unsure && !old.Drift && f.Drift:
			s.Findings[i] = f
		case old.Drift != f.Drift:
			continue
		case f.Drift:
			if f.By-f.After > old.By-old.After {
				s.Findings[i] = f
			}
		default:
			if old.Verdict == compare.Unsure {
				s.Findings[i] = f
			}
			s.Findings[i].After, s.Findings[i].By = max(old.After, f.After), min(old.By, f.By)
		}
		return
	}
	s.Findings = append(s.Findings, f)
}

// addUnjudged adds the points that are only shown. A ratio to a commit that has a
// point is drawn from that.
func (s *Series) addUnjudged(all []observation, sc scale) {
	values := make(map[int]float64)
	for _, p := range s.Points {
		values[p.Commit] = p.Value
	}
	for _, o := range all {
		if _, ok := values[o.at]; ok || o.judged {
			continue
		}
		p := Point{Commit: o.at, Basis: o.basis, Entry: o.run.Entry, Value: o.value, Measured: o.value}
		if base, ok := values[o.from]; ok && !o.exact() && !sc.linear {
			p.Value = base * o.value / o.base
		}
		s.Points = append(s.Points, p)
	}
}

// A judge finds the changes in one track.
type judge struct {
	*track
	unit      string
	direction metric.Direction
	rules     changepoint.Rules
}

func (j judge) findings() []Finding {
	steps, pairs := j.exactSteps()
	// A count that differs at most commits is drifting, or is not exact after all.
	const fewestPairs = 6
	if pairs >= fewestPairs && 2*len(steps) > pairs {
		steps = nil
	} else if !slices.ContainsFunc(j.marks, func(m mark) bool { return !m.exact }) {
		return steps
	}
	switch j.basis {
	case Chained:
		return append(steps, j.links()...)
	case Common:
		return append(steps, j.levels(j.marks, j.rules)...)
	}
	return append(steps, j.sittings()...)
}

// exactSteps returns every change between two commits whose values do not vary, and
// how many such pairs there are.
func (j judge) exactSteps() (steps []Finding, pairs int) {
	for i, m := range j.marks {
		after, from := m.from, m.before
		if j.basis != Chained {
			if i == 0 || !j.marks[i-1].exact {
				continue
			}
			after, from = j.marks[i-1].at, j.marks[i-1].now
		}
		if !m.exact {
			continue
		}
		pairs++
		const rounding = 1e-12 // of a mean, as a share of it, which must not make a step
		if !compare.Negligible(j.unit, m.now-from) && math.Abs(m.now-from) > math.Abs(from)*rounding {
			f := j.finding(changepoint.Step, after, m.at, from, m.now)
			f.Exact = true
			steps = append(steps, f)
		}
	}
	return steps, pairs
}

func pointsOf(marks []mark) []changepoint.Point {
	points := make([]changepoint.Point, len(marks))
	for i, m := range marks {
		points[i] = m.Point
	}
	return points
}

func (j judge) levels(marks []mark, rules changepoint.Rules) (found []Finding) {
	for _, c := range changepoint.Levels(pointsOf(marks), rules) {
		found = append(found, j.finding(c.Kind, marks[c.After].at, marks[c.By].at, j.value(j.anchor+c.From), j.value(j.anchor+c.To)))
	}
	return found
}

// links judges a chain. A link that overlaps the one before it would count some
// commits twice, so it is left out.
func (j judge) links() (found []Finding) {
	var marks []mark
	for _, m := range j.marks {
		if marks == nil || m.from >= marks[len(marks)-1].at {
			marks = append(marks, m)
		}
	}
	for _, c := range changepoint.Links(pointsOf(marks), j.rules) {
		first := marks[c.After]
		found = append(found, j.finding(c.Kind, first.from, marks[c.By-1].at, first.before, j.value(j.level(first.before)+c.To)))
	}
	return found
}

// sittings judges values that were measured alone. Runs that follow one another meet
// much the same machine, so between sittings each of those counts as one point.
func (j judge) sittings() (found []Finding) {
	all := sittingsOf(j.marks)
	if len(all) == 1 {
		return j.levels(j.marks, j.rules)
	}
	rules := j.rules
	rules.Alpha /= 2
	medians := make([]changepoint.Point, len(all))
	for i, sitting := range all {
		levels := make([]float64, len(sitting))
		for k, m := range sitting {
			levels[k] = m.Point.Value
		}
		medians[i] = sitting[0].Point
		medians[i].Value = stats.Median(levels)

		within := rules
		within.Alpha *= float64(len(sitting)) / float64(len(j.marks))
		for _, f := range j.levels(sitting, within) {
			// Each sitting has two ends, and an outlier at one is no news.
			if f.Verdict != compare.Unsure || f.By == j.marks[len(j.marks)-1].at {
				found = append(found, f)
			}
		}
	}
	for _, c := range changepoint.Levels(medians, rules) {
		// A median leaves it open where in its sitting the change lies.
		marks := slices.Concat(all[c.After : c.By+1]...)
		found = append(found, j.finding(c.Kind, marks[0].at, marks[len(marks)-1].at, j.value(c.From), j.value(c.To)))
	}
	return found
}

func sittingsOf(marks []mark) (sittings [][]mark) {
	const pause, longest = time.Hour, 8 * time.Hour
	apart := func(a, b int) time.Duration { return marks[a].run.Started.Sub(marks[b].run.Started).Abs() }
	start := 0
	for i := range marks {
		if i > 0 && (apart(i, i-1) > pause || apart(i, start) > longest) {
			sittings, start = append(sittings, marks[start:i]), i
		}
	}
	return append(sittings, marks[start:])
}

func (j judge) finding(kind changepoint.Kind, after, by int, from, to float64) Finding {
	f := Finding{
		After: after, By: by, Drift: kind == changepoint.Drift, Basis: j.basis,
		From: from, To: to, Change: math.NaN(), Verdict: compare.Moved(j.direction, to-from),
	}
	if math.Abs(from) > metric.Of(j.unit).Floor/2 {
		f.Change = (to - from) / math.Abs(from)
	}
	if kind == changepoint.Hint {
		f.Verdict = compare.Unsure
	}
	return f
}
