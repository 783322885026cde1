package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/stats"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// EntriesOf returns an entry for each head of a run, or for its only side. Of a
// check's passes, it takes those that it can. repo may be nil.
func EntriesOf(ctx context.Context, repo *git.Repo, run *result.Run) ([]*Entry, error) {
	var entries []*Entry
	var refusal error
	for _, pass := range run.Passes() {
		if pass.Range || pass.Omitted != nil {
			continue
		}
		if err := admit(pass); err != nil {
			refusal = cmp.Or(refusal, err)
			continue
		}
		for side := min(1, len(pass.Sides)-1); side < len(pass.Sides); side++ {
			entries = append(entries, EntriesOfSide(ctx, repo, pass, side, 0)...)
		}
	}
	if entries == nil {
		return nil, cmp.Or(refusal, errors.New("no benchmark in it was measured to the end"))
	}
	return entries, ctx.Err()
}

// admit makes sure that the sides of a run are commits, and differ in nothing else.
func admit(run *result.Run) error {
	for i, s := range run.Sides {
		base := run.Sides[0]
		switch {
		case s.Commit == "":
			return fmt.Errorf("a history keeps runs by commit, and %s is not one; measure revisions of a git repository", s.Label)
		case s.Dirty:
			return fmt.Errorf("it measured a working tree with edits or untracked files, which is not the result of %.7s; "+
				"commit them and measure again, or measure the commit itself with -head HEAD", s.Commit)
		case i > 0 && (s.Commit == base.Commit || !slices.Equal(s.Flags, base.Flags) || !slices.Equal(s.Env, base.Env)):
			return errors.New("a history needs sides that differ in their commit and in nothing else; " +
				"add a run of tare ab -base A -head B, or of tare run")
		}
	}
	return nil
}

// EntriesOfSide returns what a run found of one side, against another: an entry for the side's own
// benchmarks, and one for each extra benchmark, of those that have readings. If the two sides
// are the same, they have no reference.
func EntriesOfSide(ctx context.Context, repo *git.Repo, run *result.Run, side, reference int) (entries []*Entry) {
	for _, benchmarks := range distinct.Group(run.Benchmarks, run.ExtraOf) {
		e := entryOf(ctx, repo, run, side, reference)
		for _, b := range benchmarks {
			if b.End != result.Cut && b.Outcomes[side].State == result.Runs {
				e.Readings = append(e.Readings, readingsOf(b, side, reference)...)
			}
		}
		e.Extra = run.ExtraOf(benchmarks[0])
		if e.Extra == nil {
			e.digestSources(ctx, repo)
		} else {
			version := fmt.Sprintf(", on version %s of a benchmark from outside the commit", e.Extra.Version)
			e.Method, e.TypedMethod = e.Method+version, cmp.Or(e.TypedMethod, e.Method)+version
		}
		if len(e.Readings) > 0 {
			entries = append(entries, e)
		}
	}
	return entries
}

// entryOf returns an entry that has no readings yet.
func entryOf(ctx context.Context, repo *git.Repo, run *result.Run, side, reference int) *Entry {
	m, s := run.Machine, run.Sides[side]
	e := &Entry{
		Run: fmt.Sprintf("%08x", uint32(run.Seed)), Started: run.Started.UTC(), Tare: run.Tare, Note: run.Note,
		Commit:  commitOf(ctx, repo, run, side),
		Machine: strings.TrimSpace(fmt.Sprintf("%s (%s/%s, %s)", m.CPU, m.OS, m.Arch, phrase.Count(m.Cores, "core"))),
		Go:      s.Go, Directions: run.Rules.Directions,
	}
	e.Method, e.TypedMethod = methodOf(run, s)
	if side != reference {
		e.Reference = new(commitOf(ctx, repo, run, reference))
		if other := run.Sides[reference].Go; other != e.Go {
			e.ReferenceGo = other
		}
	}
	return e
}

// commitOf describes a side's commit. One that the repository lacks is dated by the run.
func commitOf(ctx context.Context, repo *git.Repo, run *result.Run, side int) Commit {
	s := run.Sides[side]
	if repo != nil {
		if c, err := Describe(ctx, repo, s.Commit); err == nil {
			return c
		}
	}
	return Commit{Hash: s.Commit, Subject: s.Subject, Time: run.Started.UTC()}
}

// Describe returns the commit that rev names.
func Describe(ctx context.Context, repo *git.Repo, rev string) (Commit, error) {
	p, err := repo.Pedigree(ctx, rev)
	return Commit{Hash: p.Hash, Subject: p.Subject, Time: p.Time, Parents: p.Parents, Depth: p.Depth}, err
}

func readingsOf(b *result.Benchmark, side, reference int) (readings []Reading) {
	rounds, name, code := b.With(result.Counted), &Benchmark{b.Package, b.Name, b.Procs}, codeOf(b)
	paired := side != reference && b.Outcomes[reference].State == result.Runs
	truncated := slices.ContainsFunc(rounds, func(r result.Round) bool {
		return r.Samples[side] != nil && r.Samples[side].Truncated
	})
	for _, unit := range result.Units(rounds) {
		var ours, theirs []float64
		for _, r := range rounds {
			v, ok := r.Value(side, unit)
			w, both := r.Value(reference, unit)
			if ok && both && paired {
				ours, theirs = append(ours, v), append(theirs, w)
			}
		}
		if theirs == nil {
			ours = result.Values(rounds, side, unit)
		}
		if b.Unreached && theirs != nil && unit != metric.Throughput {
			readings = append(readings, unchanged(name, unit, ours[0], theirs[0]))
		}
		// Throughput only restates the time.
		if len(ours) < 2 || unit == metric.Throughput {
			continue
		}
		r := summarize(unit, ours, theirs)
		if truncated && metric.Of(unit).Kind == metric.Allocation {
			r.Error = max(r.Error, roundingError)
		}
		if sum := r.Value + r.Error; !math.IsNaN(sum) && !math.IsInf(sum, 0) && !math.IsInf(r.Reference, 0) {
			r.Benchmark, r.Code = name, code
			readings = append(readings, r)
		}
	}
	return readings
}

// unchanged returns the reading of a benchmark that the edit cannot reach, from one value of each side.
// Its ratio is one, which a step at another commit needs in order to show.
func unchanged(name *Benchmark, unit string, ours, theirs float64) Reading {
	const leastError = 1e-4 // keeps a value that varies from being taken as exact
	value := (ours + theirs) / 2
	if compare.Negligible(unit, value) {
		value = 0
	}
	r := Reading{Benchmark: name, Code: Same, Unit: unit, N: stats.FirstLook, Value: value, Reference: value}
	if math.Abs(ours-theirs) > metric.Of(unit).Floor/2 {
		r.Error = leastError * math.Abs(value)
	}
	return r
}

// roundingError is the standard error of a count that was rounded down.
const roundingError = 0.3

// summarize takes a side's samples, and either the reference's that pair with them or none.
func summarize(unit string, ours, theirs []float64) Reading {
	floor := metric.Of(unit).Floor
	mean := func(xs []float64) float64 {
		m := stats.Mean(xs)
		if compare.Negligible(unit, m) {
			return 0
		}
		return m
	}
	// This is stricter than package compare, which has both sides at hand. A steady
	// reading is set against that of another run, and each may be off by its own spread.
	steady := func(xs []float64) bool {
		return xs == nil || mean(xs) == 0 && floor > 0 || slices.Max(xs)-slices.Min(xs) <= floor/2
	}
	r := Reading{Unit: unit, N: len(ours), Value: mean(ours), Reference: mean(theirs)}
	switch {
	case steady(ours) && steady(theirs):
	case theirs == nil:
		r.Error = stats.MeanOf(ours).Error
	case r.Value > 0 && r.Reference > 0:
		r.Error = r.Value * stats.LogRatio(theirs, ours).Error
	default:
		r.Error = stats.Difference(theirs, ours).Error
	}
	return r
}

func codeOf(b *result.Benchmark) Code {
	switch {
	case b.Edited:
		return Own
	case b.Grafted:
		return Grafted
	}
	return Same
}
