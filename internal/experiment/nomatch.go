package experiment

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/subject/benchmark"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/near"
)

// A NoMatchError is a pattern that selects no benchmark.
type NoMatchError struct {
	Pattern benchname.Pattern
	Nearest []string // none if there are no benchmarks at all
}

func (e *NoMatchError) Error() string {
	if len(e.Nearest) == 0 {
		return "these packages have no benchmarks; add a func BenchmarkName(b *testing.B) to a _test.go file, or check -tags"
	}
	return fmt.Sprintf("no benchmark matches %q; the nearest are %s", e.Pattern.Text, strings.Join(e.Nearest, ", "))
}

// The search for names to suggest runs benchmarks, and must not keep the user long from the error.
const suggestionTime, mostSuggestions = 10 * time.Second, 5

// noMatch explains a pattern that selects nothing, with the nearest names.
func (j *job) noMatch(ctx context.Context, pattern benchname.Pattern) error {
	if len(j.ws.Names) == 0 {
		return &NoMatchError{Pattern: pattern}
	}
	// The slip may be in the name of a sub-benchmark, and only running tells those.
	if top, err := benchname.ParsePattern(pattern.Levels()[0]); err == nil {
		ctx, cancel := awake.WithTimeout(ctx, suggestionTime)
		defer cancel()
		for _, s := range j.suites {
			at := slices.IndexFunc(s.parts, func(p *part) bool { return p.binary != nil })
			if at >= 0 {
				listing, _ := s.parts[at].binary.List(ctx, top, benchmark.Listing{})
				for _, leaf := range listing.Leaves {
					j.ws.Names = append(j.ws.Names, leaf.Name)
				}
			}
		}
	}
	var names []string
	for _, name := range j.ws.Names {
		names = append(names, benchname.Short(name))
	}
	typed := benchname.Short(strings.NewReplacer("^", "", "$", "", `\`, "").Replace(pattern.Text))
	nearest := near.Sorted(typed, names)
	nearest = nearest[:min(len(nearest), mostSuggestions)]
	for i := range nearest {
		nearest[i] = "Benchmark" + nearest[i]
	}
	return &NoMatchError{Pattern: pattern, Nearest: nearest}
}

// checkRivals makes sure that each rival has something to be compared with.
func (j *job) checkRivals(ctx context.Context) error {
	for i, rival := range j.Selection.Rivals {
		present, paired := false, j.unlisted()
		for _, b := range j.benchmarks() {
			if b.Outcomes[i].State != result.Absent {
				present = true
				paired = paired || b.Outcomes[0].State != result.Absent
			}
		}
		switch {
		case paired:
		case present:
			return fmt.Errorf("%s and %s have no sub-benchmark names in common; "+
				"rivals must lie in one package, and name their cases alike", j.Selection.Rivals[0].Text, rival.Text)
		default:
			return j.noMatch(ctx, rival)
		}
	}
	return nil
}
