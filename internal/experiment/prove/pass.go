package prove

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/judge/proof"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace"
)

// pass measures some trials, of which each comes after the same groups as the first, or after the one before it.
// The first pass from the head itself measures the base too. A trial with a side that does not run gets a
// Fault. So does one with a side that does not build, and then the others are not tried.
func (s *search) pass(ctx context.Context, trials []*trial) error {
	variants := []workspace.Variant{s.without(trials[0].after)}
	var pairs []result.Trial
	whole := s.proof.Whole == nil && len(trials[0].after) == 0
	if whole {
		variants = append(variants, workspace.Variant{Label: "the base", Base: true})
		pairs = append(pairs, result.Trial{Pass: len(s.proof.Passes), Without: 1})
	}
	for _, t := range trials {
		pair := result.Trial{Pass: len(s.proof.Passes), Without: len(variants)}
		if len(t.after) > len(trials[0].after) {
			pair.With = len(variants) - 1
		}
		variants, pairs = append(variants, s.without(slices.Concat(t.after, t.groups))), append(pairs, pair)
	}
	own := pairs[len(pairs)-len(trials):]

	b, err := s.measure(ctx, variants, pairs)
	if failure, ok := errors.AsType[*workspace.BuildError](err); ok {
		at := slices.IndexFunc(own, func(pair result.Trial) bool { return pair.With == failure.Side || pair.Without == failure.Side })
		if at >= 0 {
			trials[at].Fault = cannotTakeBack("the code does not then build: " + position.ReplaceAllString(failure.Complaint(), ""))
			return nil
		}
	}
	if err != nil {
		return err
	}
	if whole {
		s.proof.Whole = &pairs[0]
	}
	for i, t := range trials {
		t.Trial = own[i]
		for _, o := range []result.Outcome{b.Outcomes[t.With], b.Outcomes[t.Without]} {
			if o.State != result.Runs {
				t.Trial = result.Trial{Fault: cannotTakeBack("the benchmark is then " + strings.TrimSuffix(o.Error(), ": "))}
			}
		}
	}
	return ctx.Err()
}

// measure samples the variants until the time of each pair is settled, and adds that pass to the proof.
func (s *search) measure(ctx context.Context, variants []workspace.Variant, pairs []result.Trial) (*result.Benchmark, error) {
	plan := s.plan
	plan.Sides.Variants = variants
	// Each pass has half the confidence of the one before, so that any number of them hold together.
	plan.Method.Passes *= 2
	unsettled := func(b *result.Benchmark, rules result.Rules) (sides []int) {
		pass, whole := result.ProofPass{Rules: rules, Benchmark: b}, s.whole()
		for _, pair := range pairs {
			e := proof.In(pass, pair, result.Settled)
			if variants[pair.Without].Base {
				whole = e.Time.Change
			}
			if !settled(e, whole, rules.Tolerance) {
				sides = append(sides, pair.With, pair.Without)
			}
		}
		return sides
	}
	plan.Method.Sampling.Enough = func(b *result.Benchmark, rules result.Rules) bool { return unsettled(b, rules) == nil }
	plan.Method.Sampling.Retires = func(b *result.Benchmark, rules result.Rules, side int) bool {
		return !slices.Contains(unsettled(b, rules), side)
	}

	run, err := experiment.Run(ctx, s.env, plan)
	switch {
	case err != nil:
		return nil, err
	case len(run.Benchmarks) != 1 || run.Benchmarks[0].Unlisted:
		return nil, cmp.Or(ctx.Err(), errors.New("the benchmark was not found again"))
	case !run.Sides[0].SameSource(s.head):
		return nil, errors.New("the source changed while its edits were being measured")
	}
	s.plan.Method.Passes = plan.Method.Passes
	s.proof.Passes = append(s.proof.Passes, result.ProofPass{Rules: run.Rules, Benchmark: run.Benchmarks[0]})
	return run.Benchmarks[0], nil
}

func cannotTakeBack(why string) *result.Diagnostic {
	return &result.Diagnostic{
		Code: "edit-not-taken-back", Message: "it cannot be taken back: " + why,
		Remedy: "commit the change in steps that each work, and compare them with tare ab -head A..B",
	}
}

// whole returns the change from the base to the head, or zero if that has not been measured.
func (s *search) whole() float64 {
	if s.proof.Whole == nil {
		return 0
	}
	return proof.Of(s.proof, *s.proof.Whole).Time.Change
}

// slight returns the size under which a change is not worth more time, beside the whole.
func slight(whole, tolerance float64) float64 {
	const (
		mostOfWhole    = 0.2 // keeps the search going for any real part of the change
		mostTolerances = 2   // keeps it going for what would matter by itself, beside a great change
	)
	return min(mostOfWhole*math.Abs(whole), mostTolerances*tolerance)
}

// settled reports whether an effect needs no more rounds: it has a verdict and a size, or is surely slight.
func settled(e proof.Effect, whole, tolerance float64) bool {
	surelySlight := max(-e.Time.Low, e.Time.High) < slight(whole, tolerance)
	return e.Retired || e.Time.Doubt != "" || surelySlight || !measure.Unsettled(e.Time, tolerance)
}

// position matches where the compiler found a fault, which is in a file that the user has not seen.
var position = regexp.MustCompile(`^\S+:\d+(:\d+)?: `)

// without returns the head with some groups taken back.
func (s *search) without(groups []*group) workspace.Variant {
	edits := editsOf(groups)
	if len(edits) == 0 {
		return workspace.Variant{Label: "the head"}
	}
	var names []string
	for _, e := range edits {
		names = append(names, path.Base(e.Places[0].Name))
	}
	return workspace.Variant{Label: "the head without " + phrase.Some(names), Files: s.diff.Files(edits)}
}
