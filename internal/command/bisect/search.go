package bisect

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/judge/compare"
)

// The search works in shares of the whole change, on a scale of logarithms, where
// the shares of successive stretches add up.
const (
	// leastShare is the smallest step that is worth finding.
	leastShare = 0.25
	// mostShare is enough of a stretch's change that the rest may be noise.
	mostShare = 0.7
	// wholeShare is so nearly all of the change that a stretch which may hold it shows no other step.
	wholeShare = 0.9
)

// A reading is one comparison of two commits.
type reading struct {
	share, margin float64
	row           compare.Row
}

// real reports whether there is surely a change, in the direction of the whole.
func (r reading) real() bool { return r.row.Verdict.Differs() && r.share > 0 }

// errUnfit is a commit that does not build, or cannot run the benchmark.
var errUnfit = errors.New("the commit cannot be measured")

// A search finds the steps in a line of commits. Unlike git bisect, it takes no
// answer as final: where what it finds does not add up, it goes back.
type search struct {
	// read compares two commits, of which only the second can be unfit. With
	// decisive, it goes on until there is a verdict.
	read func(ctx context.Context, from, to git.Commit, decisive bool) (reading, error)
	// branches returns the lines that a merge brought in, other than from parent.
	branches func(ctx context.Context, merge git.Link, parent git.Commit) ([][]git.Link, error)

	unfit map[string]bool
	left  int // readings
}

// find returns the steps in line, whose ends differ by about the given share.
func (s *search) find(ctx context.Context, line []git.Link, share float64) ([]Step, error) {
	middle, first, err := s.split(ctx, line)
	if err != nil {
		return nil, err
	}
	if middle == 0 {
		return s.confirm(ctx, line)
	}
	halves := [2][]git.Link{line[:middle+1], line[middle:]}
	shares := [2]float64{first.share, share - first.share}
	if math.Abs(first.share-share/2) < first.margin {
		// Either half may hold most of it, so the other is asked too.
		second, err := s.measure(ctx, halves[1], false)
		if err != nil {
			return nil, err
		}
		shares = [2]float64{(shares[0] + share - second.share) / 2, (shares[1] + second.share) / 2}
	}

	larger := 0
	if shares[1] > shares[0] {
		larger = 1
	}
	var found [2][]Step
	if shares[larger] >= leastShare {
		if found[larger], err = s.find(ctx, halves[larger], shares[larger]); err != nil {
			return nil, err
		}
	}
	// The other half is worth a look if it seemed to hold a step, or must after all.
	other := 1 - larger
	unexplained := shares[larger] >= leastShare && explained(found[larger]) < mostShare*share
	if s.left > 0 && (shares[other] >= leastShare || unexplained) {
		r, err := s.measure(ctx, halves[other], true)
		if err == nil && r.real() && r.share >= leastShare {
			found[other], err = s.find(ctx, halves[other], r.share)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(found[0], found[1]), nil
}

func explained(steps []Step) (share float64) {
	for _, step := range steps {
		share += step.Share
	}
	return share
}

// split reads the change up to the fit commit nearest the middle of line. It
// returns zero if there is none, or no more readings are allowed.
func (s *search) split(ctx context.Context, line []git.Link) (middle int, r reading, err error) {
	for tries := 0; s.left > 0; tries++ {
		// Commits that do not build come in runs, so later tries aim further off.
		aim := float64(len(line)-1) * []float64{0.5, 0.5, 0.3, 0.7, 0.15, 0.85}[tries%6]
		middle = 0
		for i := 1; i < len(line)-1; i++ {
			if !s.unfit[line[i].Hash] && (middle == 0 || math.Abs(float64(i)-aim) < math.Abs(float64(middle)-aim)) {
				middle = i
			}
		}
		if middle == 0 {
			break
		}
		r, err = s.measure(ctx, line[:middle+1], false)
		if !errors.Is(err, errUnfit) {
			return middle, r, err
		}
		s.unfit[line[middle].Hash] = true
	}
	return 0, reading{}, nil
}

// measure compares the ends of a line.
func (s *search) measure(ctx context.Context, line []git.Link, decisive bool) (reading, error) {
	r, err := s.read(ctx, line[0].Commit, line[len(line)-1].Commit, decisive)
	if err == nil {
		s.left--
	}
	return r, err
}

// confirm measures afresh a stretch that cannot be divided, and returns its step
// if it has one. Of a merge, that is the step in the branch, if one is found there.
func (s *search) confirm(ctx context.Context, line []git.Link) ([]Step, error) {
	r, err := s.measure(ctx, line, true)
	if err == nil && r.row.Verdict == compare.Unsure && s.left > 0 {
		r, err = s.measure(ctx, line, true)
	}
	if err != nil || !r.real() {
		return nil, err
	}
	step := Step{From: line[0].Commit, Row: r.row, Share: r.share, margin: r.margin}
	for _, link := range line[1:] {
		step.Commits = append(step.Commits, link.Commit)
	}
	if len(line) > 2 {
		step.unfinished = slices.ContainsFunc(line[1:len(line)-1], func(l git.Link) bool { return !s.unfit[l.Hash] })
		return []Step{step}, nil
	}

	branches, err := s.branches(ctx, line[1], line[0].Commit)
	if err != nil {
		return nil, err
	}
	step.Merge = len(line[1].Parents) > 1
	for _, branch := range branches {
		var steps []Step
		within, err := s.measure(ctx, branch, true)
		if err == nil && within.real() && within.share > r.share/2 {
			steps, err = s.find(ctx, branch, within.share)
		}
		if errors.Is(err, errUnfit) {
			// With an end of the branch unfit, any of its commits may have made the step.
			for _, link := range slices.Backward(branch[1:]) {
				step.Commits, step.Merge = slices.Insert(step.Commits, 0, link.Commit), false
			}
		} else if err != nil {
			return nil, err
		}
		for i := range steps {
			steps[i].MergedBy = cmp.Or(steps[i].MergedBy, &line[1].Commit)
		}
		if explained(steps) > r.share/2 {
			return steps, nil
		}
	}
	return []Step{step}, nil
}
