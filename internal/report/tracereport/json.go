package tracereport

import (
	"time"

	"github.com/tare/tare/internal/analysis/tracesum"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/latency"
)

// Times are in seconds, and shares are fractions.
type reportJSON struct {
	Schema   int                 `json:"schema"`
	Traces   []traceJSON         `json:"traces"`
	Warnings []result.Diagnostic `json:"warnings"`
}

type traceJSON struct {
	Name       string        `json:"name"`
	Package    string        `json:"package,omitempty"`
	Saved      string        `json:"saved,omitempty"`
	Complete   bool          `json:"complete"`
	Duration   float64       `json:"seconds"`
	Procs      int           `json:"procs"`
	Cores      float64       `json:"cores_used"`
	Goroutines int           `json:"goroutines"`
	Patterns   []patternJSON `json:"patterns"`
	Delay      spreadJSON    `json:"scheduler_delay"`
	Syscalls   spreadJSON    `json:"syscalls"`
	GC         collectorJSON `json:"gc"`
	Groups     []groupJSON   `json:"groups"`
	Waits      []waitJSON    `json:"waits"`
}

type patternJSON struct {
	Kind tracesum.Kind `json:"kind"`
	tracesum.Place
	result.Diagnostic
}

type spreadJSON struct {
	Count int64   `json:"count"`
	Total float64 `json:"total"`
	P50   float64 `json:"p50"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

type collectorJSON struct {
	Share       float64    `json:"share"`
	Collections int        `json:"collections"`
	Pauses      spreadJSON `json:"pauses"`
}

type groupJSON struct {
	Function string          `json:"function"`
	Created  *tracesum.Place `json:"created"`
	Count    int             `json:"count"`
	Peak     int             `json:"peak"`
	Running  float64         `json:"running"`
	Ready    float64         `json:"ready"`
	Waiting  float64         `json:"waiting"`
}

type waitJSON struct {
	Reason tracesum.Reason `json:"reason"`
	tracesum.Place
	Via        string  `json:"via,omitempty"`
	Count      int     `json:"count"`
	Unfinished int     `json:"unfinished"`
	Total      float64 `json:"total"`
}

// JSON returns the value of r's JSON report.
func (r *Report) JSON() any {
	out := reportJSON{Schema: 1, Warnings: append([]result.Diagnostic{}, r.Warnings...)}
	for _, t := range r.Traces {
		out.Traces = append(out.Traces, traceOf(t))
	}
	return out
}

func traceOf(t *Trace) traceJSON {
	out := traceJSON{
		Name: t.Name, Package: t.Package, Saved: t.Path, Complete: t.Lost == nil,
		Duration: t.Duration.Seconds(), Procs: t.Procs, Cores: t.CoresUsed(), Goroutines: t.Goroutines(),
		Delay: spreadOf(&t.Delay), Syscalls: spreadOf(&t.Syscalls),
		GC:       collectorJSON{t.CollectorShare(), t.Collections, spreadOf(&t.Pauses)},
		Patterns: []patternJSON{}, Groups: []groupJSON{}, Waits: []waitJSON{},
	}
	for _, p := range t.Patterns() {
		out.Patterns = append(out.Patterns, patternJSON{p.Kind, p.Place, explain(t.Summary, p)})
	}
	for _, g := range t.Groups {
		group := groupJSON{
			g.Start.Function, nil, g.Count, g.Peak, g.Running.Seconds(), g.Ready.Seconds(), (g.Peers + g.External).Seconds(),
		}
		if g.Created != (tracesum.Place{}) {
			group.Created = &g.Created
		}
		out.Groups = append(out.Groups, group)
	}
	for _, w := range t.Waits {
		out.Waits = append(out.Waits, waitJSON{
			w.Reason, w.Place, w.Via, w.Count + w.Unfinished, w.Unfinished, w.Time.Seconds(),
		})
	}
	return out
}

// total returns the sum of the durations, to within a nanosecond for each.
func total(d *latency.Distribution) time.Duration { return d.Mean() * time.Duration(d.Count()) }

func spreadOf(d *latency.Distribution) spreadJSON {
	return spreadJSON{d.Count(), total(d).Seconds(), d.Quantile(0.5).Seconds(), d.Quantile(0.99).Seconds(), d.Max().Seconds()}
}
