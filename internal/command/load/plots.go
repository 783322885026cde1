package load

import (
	"math"

	"github.com/tare/tare/internal/httpload"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/latency"
)

// plots returns latency and rate over time, and the percentiles of latency.
func plots(r *httpload.Result) []document.Block {
	if r.Requests == 0 {
		return nil
	}
	rate := document.Plot("", rateChart(r))
	if r.Succeeded() == 0 {
		return []document.Block{document.Heading("Over time"), rate}
	}
	return []document.Block{
		document.Heading("Over time"),
		document.Plot("Each request counts at the time that it ended. A gap is a stretch with no success.", latencyChart(r)),
		rate,
		document.Heading("Percentiles"),
		document.Plot("", tailChart(r)),
	}
}

// overTime returns a line with a point in the middle of each interval.
func overTime(name string, series []httpload.Interval, value func(httpload.Interval) float64) chart.Series {
	s := chart.Series{Name: name}
	for _, in := range series {
		s.X, s.Y = append(s.X, (in.Start+in.End)/2), append(s.Y, value(in))
	}
	return s
}

func timeAxis() chart.Axis { return chart.Axis{Label: "time", Unit: "sec", Zero: true} }

func latencyChart(r *httpload.Result) chart.Chart {
	series := func(name string, pick func(httpload.Interval) float64) chart.Series {
		return overTime(name, r.Series, func(in httpload.Interval) float64 {
			if in.Requests == in.Failed {
				return math.NaN()
			}
			return pick(in)
		})
	}
	return chart.Chart{
		Title: "Latency", X: timeAxis(), Y: chart.Axis{Label: "latency", Unit: "sec", Scale: chart.Log},
		Series: []chart.Series{
			series("p50", func(in httpload.Interval) float64 { return in.P50 }),
			series("p90", func(in httpload.Interval) float64 { return in.P90 }),
			series("p99", func(in httpload.Interval) float64 { return in.P99 }),
			series("max", func(in httpload.Interval) float64 { return in.Max }),
		},
	}
}

func rateChart(r *httpload.Result) chart.Chart {
	c := chart.Chart{Title: "Rate", X: timeAxis(), Y: chart.Axis{Label: "requests a second", Zero: true}}
	// The end of the run cuts the last interval, perhaps too short to have a rate.
	whole := r.Series
	if n := len(whole); n > 1 && 2*(whole[n-1].End-whole[n-1].Start) < whole[n-2].End-whole[n-2].Start {
		whole = whole[:n-1]
	}
	c.Series = append(c.Series, overTime("succeeded", whole, httpload.Interval.Rate))
	if r.Failed > 0 {
		failed := overTime("failed", whole, func(in httpload.Interval) float64 {
			return float64(in.Failed) / (in.End - in.Start)
		})
		failed.Tone = chart.Bad
		c.Series = append(c.Series, failed)
	}
	if r.Offered > 0 {
		offered := overTime("offered", whole, func(httpload.Interval) float64 { return r.Offered })
		offered.Tone = chart.Quiet
		c.Series = append(c.Series, offered)
	}
	return c
}

func tailChart(r *httpload.Result) chart.Chart {
	series := func(name string, d *latency.Distribution) chart.Series {
		s := chart.Series{Name: name, X: httpload.Fractions(d.Count())}
		for _, q := range s.X {
			s.Y = append(s.Y, d.Quantile(q).Seconds())
		}
		return s
	}
	c := chart.Chart{
		X: chart.Axis{Label: "percentile", Scale: chart.Tail}, Y: chart.Axis{Label: "latency", Unit: "sec", Scale: chart.Log},
	}
	c.Series = append(c.Series, series("latency", &r.Latency))
	if r.Offered > 0 {
		c.Series = append(c.Series, series("service time", &r.Service))
	}
	return c
}
