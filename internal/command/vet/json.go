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
	lint.Position
	Message   string         `json:"message"`
	Remedy    string         `json:"remedy"`
	Package   string         `json:"package"`
	Benchmark string         `json:"benchmark"`
	Subs      []string       `json:"subs,omitempty"`
	Cause     *lint.Position `json:"cause,omitempty"`
	Fixable   bool           `json:"fixable"`
}

// newJSON returns the report for programs.
func newJSON(r *inspect.Report) any {
	return jsonReport{
		Schema: 1, Findings: jsonFindings(r.Findings), Fixed: jsonFindings(r.Fixed),
		Functions: r.Functions, Ran: r.Ran, Unjudged: r.Unjudged,
	}
}

func jsonFindings(findings []lint.Finding) []jsonFinding {
	out := []jsonFinding{}
	for _, f := range findings {
		f.File, f.Cause.File = filepath.ToSlash(f.File), filepath.ToSlash(f.Cause.File)
		j := jsonFinding{
			Rule: f.Code, Position: f.Position, Message: f.Message, Remedy: f.Remedy,
			Package: f.Package, Benchmark: benchname.Short(f.Function), Subs: f.Subs, Fixable: len(f.Fix) > 0,
		}
		if f.Cause != f.Position {
			j.Cause = &f.Cause
		}
		out = append(out, j)
	}
	return out
}
