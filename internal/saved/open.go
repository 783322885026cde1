package saved

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/result"
)

// Open loads a run, and makes sure that it is intact and that its parts fit one another.
func Open(path string) (*result.Run, error) {
	run, err := result.Load(path)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checksum(path), check(run)); err != nil {
		return nil, fmt.Errorf("%s is damaged, or is not a saved run: %w", path, err)
	}
	return run, nil
}

// checksum reads a file to its end, since only there does gzip notice a changed digit.
func checksum(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	zip, err := gzip.NewReader(file)
	if err == nil {
		_, err = io.Copy(io.Discard, zip)
	}
	return err
}

func check(run *result.Run) error {
	sides := len(run.Sides)
	if sides == 0 {
		return errors.New("it has no sides")
	}
	for i, b := range run.Benchmarks {
		if b == nil {
			return fmt.Errorf("benchmark %d is null", i+1)
		}
		if len(b.Outcomes) != sides || slices.ContainsFunc(b.Rounds, func(r result.Round) bool { return len(r.Samples) != sides }) {
			return fmt.Errorf("%s does not have the run's %d sides", b.Name, sides)
		}
		runs := func(o result.Outcome) bool { return o.State == result.Runs }
		paired := b.Method != result.Unpaired && runs(b.Outcomes[0]) && slices.ContainsFunc(b.Outcomes[1:], runs)
		if paired && slices.ContainsFunc(b.With(result.Counted), func(r result.Round) bool { return r.Samples[0] == nil }) {
			return fmt.Errorf("a round of %s lacks the base's sample", b.Name)
		}
	}
	return nil
}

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
		run, err := Open(f.Path)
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
