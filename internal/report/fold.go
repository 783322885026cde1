package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/phrase"
)

// Beyond these counts, rows that say little are summed up in a remark.
const (
	manySame    = 10
	manySkipped = 3
)

// fold returns the rows that go in the table, and remarks that stand for the rest.
func fold(r *compare.Report, opts Options) (shown []compare.Row, remarks []string) {
	type comparison struct {
		*result.Benchmark
		side int
	}
	// The time of a benchmark is worth seeing beside any other change in it.
	notable := make(map[comparison]bool)
	for _, row := range r.Rows {
		if row.Verdict != compare.Same || len(row.Benchmark.Warnings) > 0 || row.Benchmark.Grafted {
			notable[comparison{row.Benchmark, row.Side}] = true
		}
	}
	quiet := func(row compare.Row) bool { return !notable[comparison{row.Benchmark, row.Side}] }
	skipped := func(row compare.Row) bool { return row.Verdict == compare.Skipped }

	shown = telling(r, opts)
	if same := only(shown, quiet); !opts.All && len(same) > manySame {
		shown = slices.DeleteFunc(shown, quiet)
		benchmarks := slices.CompactFunc(same, func(a, b compare.Row) bool { return a.Benchmark == b.Benchmark })
		remarks = append(remarks, fmt.Sprintf("The same within ±%s, and not shown: %s. -v lists them.",
			strings.TrimPrefix(document.Percent(r.Run.Rules.Tolerance), "+"), phrase.Count(len(benchmarks), "benchmark")))
	}
	if skips := only(shown, skipped); !opts.All && len(skips) > manySkipped {
		shown = slices.DeleteFunc(shown, skipped)
		remarks = append(remarks, skipRemarks(r.Run, skips)...)
	}
	return shown, append(remarks, unmeasuredRemarks(only(r.Rows, unmeasured))...)
}

// telling returns the rows that were measured and, unless all are asked for, say
// something that the time does not.
func telling(r *compare.Report, opts Options) []compare.Row {
	return slices.DeleteFunc(slices.Clone(r.Rows), func(row compare.Row) bool {
		sameMemory := row.Verdict == compare.Same && metric.Of(row.Unit).Kind == metric.Allocation && !opts.Memory
		return unmeasured(row) || !opts.All && (sameMemory || row.Derived && !row.Verdict.Differs())
	})
}

// unmeasured reports whether the run ended before it reached the row's benchmark.
func unmeasured(row compare.Row) bool {
	return row.Verdict == compare.Unsure && row.Pairs == 0 && row.Benchmark.End == result.Cut
}

func only(rows []compare.Row, keep func(compare.Row) bool) []compare.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row compare.Row) bool { return !keep(row) })
}

// gather returns the distinct names that rows have under each key, with the keys
// in the order first seen.
func gather(rows []compare.Row, key func(compare.Row) string) (keys []string, names map[string][]string) {
	names = make(map[string][]string)
	for _, row := range rows {
		k := key(row)
		if names[k] == nil {
			keys = append(keys, k)
		}
		if n := len(names[k]); n == 0 || names[k][n-1] != row.Benchmark.Name {
			names[k] = append(names[k], row.Benchmark.Name)
		}
	}
	return keys, names
}

// skipRemarks groups skipped rows by their reason.
func skipRemarks(run *result.Run, rows []compare.Row) (remarks []string) {
	reasons, names := gather(rows, func(row compare.Row) string { return notes(run, row)[0].Message })
	for _, reason := range reasons {
		remarks = append(remarks, fmt.Sprintf("%s %s (%s)",
			phrase.Count(len(names[reason]), "benchmark"), reason, phrase.Some(names[reason])))
	}
	return remarks
}

// unmeasuredRemarks names the rows by package, and by function where it has many.
func unmeasuredRemarks(rows []compare.Row) (remarks []string) {
	packages, names := gather(rows, func(row compare.Row) string { return row.Benchmark.Package })
	for _, pkg := range packages {
		var parts []string
		for rest := names[pkg]; len(rest) > 0; {
			function, _, _ := strings.Cut(rest[0], "/")
			n := 1
			for n < len(rest) && strings.HasPrefix(rest[n], function+"/") {
				n++
			}
			if n > 3 {
				parts = append(parts, fmt.Sprintf("%s and %d more of %s", rest[0], n-1, function))
			} else {
				parts = append(parts, rest[:n]...)
			}
			rest = rest[n:]
		}
		remarks = append(remarks, fmt.Sprintf("Unmeasured in %s, because the run ended first: %s.", pkg, strings.Join(parts, ", ")))
	}
	return remarks
}
