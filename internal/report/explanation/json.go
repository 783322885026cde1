package explanation

import (
	"math"

	"github.com/tare/tare/internal/analysis/asm"
	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/result"
)

// A JSONReport is an explanation for programs.
type JSONReport struct {
	Schema     int                 `json:"schema"`
	Title      string              `json:"title"`
	Sides      []result.Side       `json:"sides,omitempty"`
	Saved      string              `json:"saved,omitempty"`
	Causes     []jsonCause         `json:"causes"`
	Edits      []jsonEdit          `json:"edits,omitzero"`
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
	Callers   []jsonCaller    `json:"callers"`
	jsonName
}

type jsonCaller struct {
	Function   string       `json:"function"`
	File       string       `json:"file"`
	Line       int          `json:"line"`
	Share      float64      `json:"share"`
	OtherLines []int        `json:"other_lines,omitempty"`
	Callers    []jsonCaller `json:"callers,omitempty"`
}

type jsonBranch struct {
	Metric   profdiff.Metric `json:"metric"`
	Function string          `json:"function"`
	File     string          `json:"file,omitempty"`
	Line     int             `json:"line,omitempty"`
	Cost     float64         `json:"cost"`
	Share    float64         `json:"share"`
	Calls    []jsonBranch    `json:"calls"`
}

type jsonFocus struct {
	Pattern string     `json:"pattern"`
	Matched bool       `json:"matched"`
	Shares  []jsonCost `json:"shares"`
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
	Tree      []jsonBranch   `json:"tree"`
	Proof     *jsonProof     `json:"proof,omitempty"`
	Focus     *jsonFocus     `json:"focus,omitempty"`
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
func JSON(r *cause.Report, opts Options) *JSONReport {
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
	out := &JSONReport{
		Schema: 1, Saved: opts.Saved, Title: r.Title, Causes: []jsonCause{}, Benchmarks: []jsonSubject{},
		Remarks: orEmpty(r.Remarks), Warnings: orEmpty(r.Warnings),
	}
	if r.Run != nil {
		out.Sides = r.Run.Sides
	}
	for _, f := range r.Findings() {
		c := jsonCause{Brief(f.Cause, opts), f.Code, f.Direction, f.Share, []jsonCost{}, opts.jsonCallers(f.Callers), name(f.Subject)}
		c.Message = sentence(f.Cause, whole(f.Subject))
		for _, cost := range f.Costs {
			c.Costs = append(c.Costs, jsonCost{cost.Metric, ifCompared(cost.Base), cost.Head})
		}
		out.Causes = append(out.Causes, c)
	}
	for _, s := range r.Subjects {
		subject := jsonSubject{
			jsonName: name(s), Totals: []jsonTotal{}, Functions: []jsonFunction{}, Tree: []jsonBranch{},
			Remarks: orEmpty(s.Remarks), Profiles: orEmpty(s.Files), Instructions: s.Instructions,
		}
		if p := proofOf(r, s); p != nil {
			var edits []jsonEdit
			edits, subject.Proof = proofJSON(p)
			out.Edits = append(orEmpty(out.Edits), edits...)
		}
		if s.Focus != nil {
			subject.Focus = &jsonFocus{s.Focus.Pattern, s.Focus.Matched, []jsonCost{}}
			for _, part := range s.Focus.Parts {
				base, head := part.Shares()
				subject.Focus.Shares = append(subject.Focus.Shares, jsonCost{part.Kept.Metric, ifCompared(base), head})
			}
		}
		for _, t := range s.Totals {
			subject.Totals = append(subject.Totals, jsonTotal{t.Unit, ifCompared(t.Base), t.Head, t.Margin})
		}
		for _, v := range s.Views {
			subject.Tree = append(subject.Tree, opts.jsonBranches(v, v.Tree)...)
			for _, row := range v.Rows {
				cost := jsonCost{v.Metric, ifCompared(row.Base), row.Head}
				subject.Functions = append(subject.Functions, jsonFunction{row.Function, cost})
			}
		}
		out.Benchmarks = append(out.Benchmarks, subject)
	}
	return out
}

func (o Options) jsonCallers(callers []cause.Caller) []jsonCaller {
	out := []jsonCaller{}
	for _, c := range callers {
		out = append(out, jsonCaller{c.Function, o.path(c.File), c.Line, c.Share, c.OtherLines, o.jsonCallers(c.Callers)})
	}
	return out
}

func (o Options) jsonBranches(v cause.View, branches []cause.Branch) []jsonBranch {
	out := []jsonBranch{}
	for _, b := range branches {
		out = append(out, jsonBranch{v.Metric, b.Function, o.path(b.File), b.Line, b.Cost, b.Cost / v.Head, o.jsonBranches(v, b.Calls)})
	}
	return out
}

// orEmpty keeps a nil slice from becoming null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// Brief returns a cause as the reports of other commands give it.
func Brief(c cause.Cause, opts Options) result.Cause {
	return result.Cause{
		Kind: string(c.Kind), Function: c.Function, File: opts.path(c.File), Line: c.Line, Message: sentence(c, "total"), Remedy: c.Remedy,
	}
}
