package prove

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace"
)

// pass measures some trials against the head without the groups of from. The first pass from the head itself
// measures the base too. A trial whose side does not build or run gets a Fault.
func (s *search) pass(ctx context.Context, from []*group, trials []*trial) error {
	variants := []workspace.Variant{s.without(from)}
	whole := s.proof.Whole == nil && len(from) == 0
	if whole {
		variants = append(variants, workspace.Variant{Label: "the base", Base: true})
	}
	first := len(variants)
	for _, t := range trials {
		variants = append(variants, s.without(slices.Concat(from, t.groups)))
	}
	// Each pass has half the confidence of the one before, so that any number of them hold together.
	run, err := s.measure(ctx, variants, 2*s.passes)
	if failure, ok := errors.AsType[*workspace.BuildError](err); ok {
		return s.passWithout(ctx, from, trials, failure.Side-first, failure)
	}
	switch {
	case err != nil:
		return err
	case len(run.Benchmarks) != 1 || run.Benchmarks[0].Unlisted:
		return cmp.Or(ctx.Err(), errors.New("the benchmark was not found again"))
	}

	b, number := run.Benchmarks[0], len(s.proof.Passes)
	s.passes *= 2
	s.proof.Passes = append(s.proof.Passes, result.ProofPass{Rules: run.Rules, Benchmark: b})
	if whole {
		s.proof.Whole = &result.Trial{Pass: number, Side: 1}
	}
	for i, t := range trials {
		t.Pass, t.Side = number, first+i
		for _, o := range []result.Outcome{b.Outcomes[0], b.Outcomes[t.Side]} {
			if o.State != result.Runs {
				t.Side, t.Fault = 0, cannotTakeBack("the benchmark is then "+strings.TrimSuffix(o.Error(), ": "))
			}
		}
	}
	return nil
}

// passWithout goes on after the side of one trial did not build or, if that index is negative, a side that all need.
func (s *search) passWithout(ctx context.Context, from []*group, trials []*trial, failed int, failure *workspace.BuildError) error {
	var rest []*trial
	for i, t := range trials {
		if i == failed || failed < 0 {
			t.Fault = cannotTakeBack("the code does not then build: " + firstComplaint(failure.Output))
		} else {
			rest = append(rest, t)
		}
	}
	if len(rest) == 0 {
		return nil
	}
	return s.pass(ctx, from, rest)
}

func cannotTakeBack(why string) *result.Diagnostic {
	return &result.Diagnostic{
		Code: "edit-not-taken-back", Message: "it cannot be taken back: " + why,
		Remedy: "commit the change in steps that each work, and compare them with tare ab -head A..B",
	}
}

// position matches where the compiler found a fault, which is in a file that the user has not seen.
var position = regexp.MustCompile(`^\S+:\d+(:\d+)?: `)

// firstComplaint returns the first line of the go command's output that is not a heading.
func firstComplaint(output string) string {
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "#") {
			return position.ReplaceAllString(strings.TrimSpace(line), "")
		}
	}
	return output
}

// without returns the head with some groups taken back.
func (s *search) without(groups []*group) workspace.Variant {
	edits := editsOf(groups)
	if len(edits) == 0 {
		return workspace.Variant{Label: "the head"}
	}
	var names []string
	for _, e := range edits {
		names = append(names, path.Base(e.Name))
	}
	return workspace.Variant{Label: "the head without " + phrase.Some(names), Files: s.diff.Files(edits)}
}
