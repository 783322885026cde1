package history

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/store/history/timeline"
)

const (
	cells = 24 // the width of a drawing in text

	// leastSpan is the part of its values that a drawing spans at least, so that
	// noise does not fill it.
	leastSpan = 0.1
)

// sparkline draws points in one line, with a bar at each break. Where a cell holds
// several points it shows their median.
func sparkline(points []timeline.Point, breaks []timeline.Break) string {
	n := min(len(points), cells)
	medians, broken := make([]float64, n), make([]bool, n)
	for i := range n {
		first, end := i*len(points)/n, (i+1)*len(points)/n
		var values []float64
		for _, p := range points[first:end] {
			values = append(values, p.Value)
		}
		medians[i] = chart.Quantile(slices.Sorted(slices.Values(values)), 0.5)
		broken[i] = i > 0 && slices.ContainsFunc(breaks, func(b timeline.Break) bool {
			return points[first-1].Commit < b.Commit && b.Commit <= points[end-1].Commit
		})
	}
	heights := []rune("▁▂▃▄▅▆▇█")
	low, high := slices.Min(medians), slices.Max(medians)
	span := max(high-low, leastSpan*math.Abs(high))
	var text []rune
	for i, m := range medians {
		if broken[i] {
			text = append(text, '│')
		}
		var height int
		if share := (m - low) / span; share > 0 {
			height = int(math.Round(share * float64(len(heights)-1)))
		}
		text = append(text, heights[height])
	}
	return string(text)
}

// bar draws a share of the full width, to an eighth of a cell.
func bar(share float64) string {
	if !(share > 0) {
		return ""
	}
	eighths := int(math.Round(min(share, 1) * cells * 8))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// plot draws a series over the commits, with its findings, breaks and notes.
func (v *view) plot(s *timeline.Series) document.Figure {
	c := chart.Chart{X: chart.Axis{Names: make([]string, len(v.Commits))}, Y: chart.Axis{Label: s.Unit, Unit: s.Unit}}
	for i := range v.Commits {
		c.X.Names[i] = v.short(i)
	}
	// add puts a point in the series that has the name.
	add := func(like chart.Series, x, y float64, label string) {
		i := slices.IndexFunc(c.Series, func(other chart.Series) bool { return other.Name == like.Name })
		if i < 0 {
			i, c.Series = len(c.Series), append(c.Series, like)
		}
		to := &c.Series[i]
		to.X, to.Y, to.Labels = append(to.X, x), append(to.Y, y), append(to.Labels, label)
	}

	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range s.Points {
		low, high = min(low, p.Value), max(high, p.Value)
		like := chart.Series{Name: "ratio, scaled", Style: chart.Points}
		if !p.Judged {
			like.Name, like.Tone = "not judged", chart.Doubtful
		} else if p.Basis == timeline.Alone {
			like.Name = "on " + p.Entry.Machine
		}
		add(like, float64(p.Commit), p.Value, v.label(p.Commit, document.Quantity(p.Value, s.Unit)))
	}
	room := max(leastSpan*math.Abs(high)-(high-low), (high-low)/5) / 2
	if low >= 0 {
		low = max(low-room, 0)
	}
	high += room

	// Lines are drawn in the order of X, so each has a series of its own.
	for _, f := range s.Findings {
		c.Series = append(c.Series, chart.Series{
			Name: string(f.Verdict), X: []float64{float64(f.After), float64(f.By)}, Y: []float64{f.From, f.To},
			Tone: report.Tone(f.Verdict),
		})
	}
	for _, b := range s.Breaks {
		x, label := float64(b.Commit)-0.5, "Break at "+v.short(b.Commit)+": "+describeBreak(b)
		c.Series = append(c.Series, chart.Series{
			Name: "break", Tone: chart.Quiet, X: []float64{x, x}, Y: []float64{low, high}, Labels: []string{label, label},
		})
	}
	for i, commit := range v.Commits {
		if len(commit.Notes) > 0 || failure(commit) != "" {
			add(chart.Series{Name: "note", Style: chart.Points, Tone: chart.Notable}, float64(i), high, v.label(i, ""))
		}
	}
	// Intervals without points only widen the axis.
	c.Series = append(c.Series, chart.Series{Style: chart.Bars, X: []float64{0, 0}, Y: []float64{low, high}})
	return document.Plot("", c)
}

// label is what a point says when pointed at.
func (v *view) label(commit int, value string) string {
	c := v.Commits[commit]
	parts := append([]string{fmt.Sprintf("%s %s: %s", value, v.dated(commit), c.Subject)}, remarksOn(c)...)
	return strings.TrimSpace(strings.Join(parts, " — "))
}
