package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/distinct"
)

// methods counts the benchmarks by how they were measured.
func methods(run *result.Run) string {
	counts := make(map[string]int)
	var spared int
	for _, b := range run.Benchmarks {
		switch {
		case b.Spared():
			spared++
		case b.End != "" && b.Method != "" && len(run.Sides) > 1:
			brief, _ := methodWords(b.Method)
			counts[brief]++
		}
	}
	var parts []string
	for _, brief := range slices.SortedFunc(maps.Keys(counts), morePrecise) {
		parts = append(parts, fmt.Sprint(counts[brief], " ", brief))
	}
	if spared > 0 {
		parts = append(parts, fmt.Sprintf("%d not compared", spared))
	}
	if parts == nil {
		return ""
	}
	return strings.Join(parts, ", ") + "; "
}

// morePrecise orders the brief words for methods. The shared core's come first.
func morePrecise(a, b string) int {
	shared, _ := methodWords(result.Shared)
	return cmp.Compare(strings.TrimPrefix(a, shared), strings.TrimPrefix(b, shared))
}

// methodWords says how samples were taken: briefly, to follow a count of benchmarks, and
// in full. A method that has no words of its own goes by its name.
func methodWords(m result.Method) (brief, full string) {
	switch m {
	case result.Shared:
		return "on a shared core", "taken at once on a shared core"
	case result.Sliced:
		return "in slices", "taken in turn, a few milliseconds at a time"
	case result.Turns:
		return "in turns", "taken in turns"
	case result.GoTest:
		return "in turns", "taken in turns, each as under go test"
	case result.Unpaired:
		return "unpaired", "unpaired"
	}
	brief = fmt.Sprintf("by the %s method", m)
	return brief, "taken " + brief
}

// methodRemarks says, for each reason that ruled out a more precise method, which benchmarks it holds for.
func methodRemarks(run *result.Run) (remarks []string) {
	if len(run.Sides) == 1 || len(run.Services) > 0 {
		return nil
	}
	type way struct {
		method result.Method
		why    string
	}
	name := namer(run)
	for _, alike := range distinct.Group(run.Benchmarks, func(b *result.Benchmark) way { return way{b.Method, b.Why} }) {
		if alike[0].Why == "" || alike[0].Method == "" {
			continue
		}
		var names []string
		for _, b := range alike {
			names = append(names, name(b))
		}
		brief, _ := methodWords(alike[0].Method)
		remarks = append(remarks, fmt.Sprintf("Measured %s, since %s: %s.", brief, alike[0].Why, strings.Join(names, ", ")))
	}
	return remarks
}
