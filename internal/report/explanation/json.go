package explanation

import (
	"math"

	"github.com/tare/tare/internal/analysis/asm"
	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
)

type jsonReport struct {
	Schema     int                 `json:"schema"`
	Title      string              `json:"title"`
	Sides      []result.Side       `json:"sides,omitempty"`
	Causes     []jsonCause         `json:"causes"`
	Benchmarks []jsonSubject       `json:"benchmarks"`
	Remarks    []string            `json:"remarks"`
	Warnings   []result.Diagnostic `json:"warnings"`
}

type jsonName struct {
	Package   string `json:"package,omitempty"`
	Benchmark string `json:"benchmark,omitempty"`
	Procs     int    `json:"procs,omitempty"`
}

type jsonCause struct {
	result.Cause
	Pattern   string          `json:"pattern,omitempty"`
	Direction cause.Direction `json:"direction,omitempty"`
	Share     float64         `json:"share"`
	Costs     []jsonCost      `json:"costs"`
	jsonName
}

type jsonCost struct {
	Metric profdiff.Metric `json:"metric"`
	Base   *float64        `json:"base"`
	Head   float64         `json:"head"`
}

type jsonSubject struct {
	jsonName
	Totals    []jsonTotal    `json:"totals"`
	Functions []jsonFunction `json:"functions"`
	Remarks   []string       `json:"remarks"`
	Profiles  []string       `json:"profiles"`

	Instructions []asm.Function `json:"instructions,omitempty"`
}

type jsonTotal struct {
	Unit   string   `json:"unit"`
	Base   *float64 `json:"base"`
	Head   float64  `json:"head"`
	Margin *float64 `json:"margin"`
}

type jsonFunction struct {
	Function string `json:"function"`
	jsonCost
}

// JSON returns r as the value of a JSON report.
func JSON(r *cause.Report, opts Options) any {
	ifCompared := func(x float64) *float64 {
		if !r.Compared || math.IsInf(x, 0) {
			return nil
		}
		return &x
	}
	name := func(s *cause.Subject) jsonName {
		if r.Run == nil {
			return jsonName{}
		}
		return jsonName{s.Package, s.Name, s.Procs}
	}
	out := jsonReport{
		Schema: 1, Title: r.Title, Causes: []jsonCause{}, Benchmarks: []jsonSubject{},
		Remarks: orEmpty(r.Remarks), Warnings: orEmpty(r.Warnings),
	}
	if r.Run != nil {
		out.Sides = r.Run.Sides
	}
	for _, f := range r.Findings() {
		c := jsonCause{Brief(f.Cause, opts), f.Code, f.Direction, f.Share, []jsonCost{}, name(f.Subject)}
		for _, cost := range f.Costs {
			c.Costs = append(c.Costs, jsonCost{cost.Metric, ifCompared(cost.Base), cost.Head})
		}
		out.Causes = append(out.Causes, c)
	}
	for _, s := range r.Subjects {
		subject := jsonSubject{name(s), []jsonTotal{}, []jsonFunction{}, orEmpty(s.Remarks), orEmpty(s.Files), s.Instructions}
		for _, t := range s.Totals {
			subject.Totals = append(subject.Totals, jsonTotal{t.Unit, ifCompared(t.Base), t.Head, t.Margin})
		}
		for _, v := range s.Views {
			for _, row := range v.Rows {
				cost := jsonCost{v.Metric, ifCompared(row.Base), row.Head}
				subject.Functions = append(subject.Functions, jsonFunction{row.Function, cost})
			}
		}
		out.Benchmarks = append(out.Benchmarks, subject)
	}
	return out
}

// orEmpty keeps a nil slice from becoming null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// Brief returns a cause as the reports of other commands give it.
func Brief(c cause.Cause, opts Options) result.Cause {
	return result.Cause{
		Kind: string(c.Kind), Function: c.Function, File: opts.path(c.File), Line: c.Line, Message: sentence(c), Remedy: c.Remedy,
	}
}
