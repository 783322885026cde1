package vet

import (
	"path/filepath"

	"github.com/tare/tare/internal/analysis/lint"
	"github.com/tare/tare/internal/command/vet/inspect"
	"github.com/tare/tare/internal/result/benchname"
)

type jsonReport struct {
	Schema    int             `json:"schema"`
	Findings  []jsonFinding   `json:"findings"`
	Fixed     []jsonFinding   `json:"fixed,omitempty"`
	Functions int             `json:"functions"`
	Ran       int             `json:"ran,omitempty"`
	Unjudged  []inspect.Lapse `json:"unjudged,omitempty"`
}

type jsonFinding struct {
	Rule string `json:"rule"`
	jsonPlace
	Message   string     `json:"message"`
	Remedy    string     `json:"remedy"`
	Package   string     `json:"package"`
	Benchmark string     `json:"benchmark"`
	Subs      []string   `json:"subs,omitempty"`
	Cause     *jsonPlace `json:"cause,omitempty"`
	Fixable   bool       `json:"fixable"`
}

type jsonPlace struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// newJSON returns the report for programs.
func newJSON(r *inspect.Report) any {
	return jsonReport{
		Schema: 1, Findings: jsonFindings(r.Findings), Fixed: jsonFindings(r.Fixed),
		Functions: r.Functions, Ran: r.Ran, Unjudged: r.Unjudged,
	}
}

func jsonFindings(findings []lint.Finding) []jsonFinding {
	place := func(p lint.Position) jsonPlace { return jsonPlace{filepath.ToSlash(p.File), p.Line, p.Column} }
	out := []jsonFinding{}
	for _, f := range findings {
		j := jsonFinding{
			Rule: f.Code, jsonPlace: place(f.Position), Message: f.Message, Remedy: f.Remedy,
			Package: f.Package, Benchmark: benchname.Short(f.Function), Subs: f.Subs, Fixable: len(f.Fix) > 0,
		}
		if f.Cause != f.Position {
			j.Cause = new(place(f.Cause))
		}
		out = append(out, j)
	}
	return out
}
