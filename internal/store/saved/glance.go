package saved

import (
	"context"
	"time"

	"github.com/tare/tare/internal/judge/compare"
)

// A Glance is what a list of runs says of one.
type Glance struct {
	File
	Err error // why it does not open, in which case the rest is empty

	Title, Note string
	Command     []string
	Started     time.Time
	Benchmarks  int
	Verdicts    map[compare.Verdict]int // how many rows have each
}

// Glances opens the files, one at a time, and keeps only a glance at each.
func Glances(ctx context.Context, files []File) ([]Glance, error) {
	glances := make([]Glance, len(files))
	for i, f := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		run, err := Load(f.Path)
		if err != nil {
			glances[i] = Glance{File: f, Err: err}
			continue
		}
		g := Glance{File: f, Title: run.Title, Note: run.Note, Command: run.Command, Started: run.Started,
			Benchmarks: len(run.Benchmarks), Verdicts: make(map[compare.Verdict]int)}
		r := compare.Run(run)
		for _, row := range r.Rows {
			if !row.Derived {
				g.Verdicts[row.Verdict]++
			}
		}
		for _, s := range r.Summaries {
			if s.Benchmark.Outcomes[0].State.Broken() {
				g.Verdicts[compare.Failed]++
			}
		}
		glances[i] = g
	}
	return glances, nil
}
