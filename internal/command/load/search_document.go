package load

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/httpload"
	"github.com/tare/tare/internal/judge/capacity"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
)

// searchFacts says what a search found, and why it ends there.
func searchFacts(limits capacity.Limits, found *capacity.Result) []string {
	var names []string
	for _, l := range limits.OfStep() {
		names = append(names, l.String())
	}
	head := "Capacity"
	if len(names) > 0 {
		head += " within " + strings.Join(names, ", ")
	}
	facts := []string{head + ": " + found.String()}
	if found.High > 0 {
		facts = append(facts, fmt.Sprintf("At %s a second, %s", capacity.Figure(found.High), found.Breach()))
	}
	if found.Bottleneck != "" {
		facts = append(facts, "There tare itself was the bottleneck: "+found.Bottleneck)
	}
	return facts
}

// searchFindings returns the answer on a search, and those on the step that proved it.
func searchFindings(found *capacity.Result) capacity.Findings {
	findings := capacity.Findings{found.Check()}
	if found.Proof >= 0 {
		findings = append(findings, found.Steps[found.Proof].Findings...)
	}
	return findings
}

// newSearchDocument returns the report of -capacity. Shown is the step that stands for it.
func newSearchDocument(limits capacity.Limits, found *capacity.Result, shown *httpload.Result) *document.Document {
	d := &document.Document{Title: title(shown), Facts: searchFacts(limits, found), Warnings: shown.Warnings}
	steps := slices.DeleteFunc(slices.Clone(found.Steps), func(s capacity.Step) bool { return s.Role == capacity.Rest })
	if len(steps) == 0 {
		return d
	}
	slices.SortStableFunc(steps, func(a, b capacity.Step) int { return cmp.Compare(a.Rate, b.Rate) })
	d.Add(document.Choice{Page: func() []document.Block {
		if !slices.ContainsFunc(steps, func(s capacity.Step) bool { return s.Load.Latency.Count() > 0 }) {
			return nil
		}
		return []document.Block{document.Plot("Each point is one step, judged by itself.", searchChart(limits, found, steps))}
	}})
	d.Add(stepTable(limits, steps))
	return d
}

func stepTable(limits capacity.Limits, steps []capacity.Step) *document.Table {
	measures := slices.DeleteFunc(limits.Plotted(), func(l capacity.Limit) bool { return l.Name() == "max" })
	columns := []string{">offered/s", "step?", ">requests", ">failed"}
	for _, l := range measures {
		columns = append(columns, ">"+l.Name())
	}
	t := document.NewTable(append(columns, ">max?", "limits")...)
	for _, s := range steps {
		times := make([]string, len(measures)+1)
		if d := s.Load.Latency; d.Count() > 0 {
			for i, l := range measures {
				times[i] = short(l.Of(d))
			}
			times[len(measures)] = short(d.Max())
		}
		verdict := string(capacity.Held)
		switch worst := s.Findings.Worst(); worst.State {
		case capacity.Broken:
			verdict = "broke " + worst.Limit
		case capacity.Unproven:
			verdict = "too few requests to tell"
		}
		cells := []string{capacity.Figure(s.Rate), string(s.Role), count(s.Load.Requests), count(s.Load.Failed)}
		t.AddLine(slices.Concat(cells, times, []string{verdict})...).Tone = tone(s.State())
	}
	return t
}

// searchChart plots latency against rate, for steps in the order of their rates.
func searchChart(limits capacity.Limits, found *capacity.Result, steps []capacity.Step) chart.Chart {
	c := chart.Chart{
		Title: "Latency against rate",
		X:     chart.Axis{Label: "requests offered a second", Zero: true}, Y: chart.Axis{Label: "latency", Unit: "sec", Scale: chart.Log},
	}
	lowest, highest := math.Inf(1), 0.0
	for _, l := range limits.Plotted() {
		series := chart.Series{Name: l.Name(), Style: chart.MarkedLine}
		for _, s := range steps {
			if s.Load.Latency.Count() > 0 {
				seconds := l.Of(s.Load.Latency).Seconds()
				series.X, series.Y = append(series.X, s.Rate), append(series.Y, seconds)
				lowest, highest = min(lowest, seconds), max(highest, seconds)
			}
		}
		c.Series = append(c.Series, series)
	}
	for _, l := range limits {
		if bound := l.Latency(); bound > 0 {
			across := []float64{0, steps[len(steps)-1].Rate}
			c.Series = append(c.Series, chart.Series{Name: "limit " + l.String(), X: across, Y: []float64{bound, bound}, Tone: chart.Bad})
			lowest, highest = min(lowest, bound), max(highest, bound)
		}
	}
	if found.Low > 0 {
		c.Series = append(c.Series, chart.Series{Name: "capacity", X: []float64{found.Low, found.Low}, Y: []float64{lowest, highest}, Tone: chart.Quiet})
	}
	return c
}
