package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// unreachedRemarks counts the benchmarks that the edit cannot affect.
func unreachedRemarks(run *result.Run) []string {
	var unreached int
	for _, b := range run.Benchmarks {
		if b.Unreached {
			unreached++
		}
	}
	if unreached == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The same, since the edit cannot reach them: %s. -all measures them.", phrase.Count(unreached, "benchmark"))}
}

// ReachRemarks says, for each way in which the edit reaches benchmarks, which those are.
func ReachRemarks(run *result.Run) (remarks []string) {
	name := namer(run)
	for _, alike := range distinct.Group(run.Benchmarks, func(b *result.Benchmark) string { return b.Reached }) {
		if alike[0].Reached == "" {
			continue
		}
		var names []string
		for _, b := range alike {
			names = append(names, name(b))
		}
		remarks = append(remarks, fmt.Sprintf("Measured, since %s: %s.", alike[0].Reached, strings.Join(names, ", ")))
	}
	return remarks
}

// dependencyFacts names each module whose version differs between the sides.
func dependencyFacts(run *result.Run) (lines []string) {
	for _, d := range run.Dependencies {
		versions := slices.Clone(d.Versions)
		for i, version := range versions {
			versions[i] = cmp.Or(version, "unused")
		}
		lines = append(lines, fmt.Sprintf("dependency %s: %s → %s", d.Module, versions[0], strings.Join(versions[1:], ", ")))
	}
	return lines
}

// outermost returns the sites that do not lie within an earlier one. It keeps a nil list nil.
func outermost(sites []result.Site) []result.Site {
	var outer result.Site
	return slices.DeleteFunc(slices.Clone(sites), func(s result.Site) bool {
		within := s.File == outer.File && s.Function == outer.Function && outer.Line <= s.Line && s.Line <= outer.Last
		if !within {
			outer = s
		}
		return within
	})
}

// manySites is the number of functions beyond which those that no benchmark ran are only counted.
const manySites = 10

// UnbenchmarkedLines returns a line for each function with edited code that no benchmark ran.
func UnbenchmarkedLines(run *result.Run) (lines []string) {
	for _, sites := range distinct.Group(outermost(run.Unbenchmarked), func(s result.Site) [2]string { return [2]string{s.File, s.Function} }) {
		var numbers []string
		for _, s := range sites {
			numbers = append(numbers, strconv.Itoa(s.Line))
		}
		what := sites[0].Function
		if sites[0].Branch {
			what = "part of " + what
		}
		lines = append(lines, fmt.Sprintf("%s:%s: %s", sites[0].File, strings.Join(numbers, ","), what))
	}
	return lines
}

// UnbenchmarkedBlocks says what the verdicts of a run do not cover. With all, it folds nothing.
func UnbenchmarkedBlocks(run *result.Run, all bool) []document.Block {
	lines := UnbenchmarkedLines(run)
	if len(lines) == 0 {
		return nil
	}
	if rest := len(lines) - manySites; !all && rest > 1 {
		lines = append(lines[:manySites], fmt.Sprintf("and %d more functions, which -v lists", rest))
	}
	table := document.NewTable("edited, and run by no benchmark")
	for _, line := range lines {
		table.AddLine(line)
	}
	return []document.Block{table}
}

type jsonSite struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Branch   bool   `json:"branch,omitempty"`
}

func unbenchmarkedJSON(run *result.Run) []jsonSite {
	if run.Unbenchmarked == nil {
		return nil
	}
	out := []jsonSite{}
	for _, s := range outermost(run.Unbenchmarked) {
		out = append(out, jsonSite{s.Function, s.File, s.Line, s.Branch})
	}
	return out
}
