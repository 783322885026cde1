package gotest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/tare/tare/internal/result"
)

// A Leaf is a benchmark that has no sub-benchmarks, or a parent that skipped
// itself or failed.
type Leaf struct {
	Name    string // in full, as b.Name gives it
	Outcome result.Outcome
	Procs   int           // GOMAXPROCS by default
	Cost    time.Duration // of running it for one iteration
	Timed   time.Duration // the part of that with its timer on

	sample *result.Sample
}

// A Listing is what running each benchmark once showed. Sub-benchmarks can be
// found in no other way.
type Listing struct {
	Package    string // as the binary printed it, if it did
	Leaves     []Leaf
	Startup    time.Duration               // until the first benchmark was reached
	Setup      map[string]time.Duration    // spent outside leaves, by top-level function
	Teardown   string                      // why the binary failed, if it did though no benchmark had
	PeakMemory uint64                      // bytes
	Directions map[string]result.Direction // declared by "Unit" lines in the output
}

// List finds the leaves that match the pattern. A benchmark that crashes or hangs
// is listed as such, and the rest are still found. Leaves that ran in an earlier
// listing of the same binary need not run again.
//
// If ctx ends, List returns what it has, with the cause. If the binary fails
// before any benchmark starts, the error is a *result.Outcome.
func (b *Binary) List(ctx context.Context, pattern Pattern, earlier Listing) (Listing, error) {
	l := &lister{binary: b, pattern: pattern, known: make(map[string]Leaf), done: make(map[string]bool)}
	l.Setup, l.PeakMemory, l.Directions = make(map[string]time.Duration), earlier.PeakMemory, earlier.Directions
	for _, leaf := range earlier.Leaves {
		if leaf.Outcome.State == result.Runs {
			l.known[leaf.Name] = leaf
		}
	}
	pass := l.passPlain
	if b.Hooked {
		pass = l.passHooked
	}
	for blamed := make(map[string]bool); ; {
		culprit, err := pass(ctx)
		outcome, crashed := errors.AsType[*result.Outcome](err)
		switch {
		case !crashed:
			return l.Listing, err
		case strings.HasPrefix(outcome.Reason, unknownFlag) && len(l.done) == 0:
			return l.Listing, fmt.Errorf("%s: %s; check what follows -args", filepath.Base(b.Path), outcome.Reason)
		case culprit == "" && len(l.done) == 0:
			return l.Listing, outcome
		case culprit == "" || blamed[culprit]:
			// All benchmarks were reached. A failed one would have set the status.
			if !slices.ContainsFunc(l.Leaves, func(leaf Leaf) bool { return leaf.Outcome.State.Broken() }) {
				l.Teardown = outcome.Reason
			}
			return l.Listing, nil
		}
		l.Leaves = slices.DeleteFunc(l.Leaves, func(leaf Leaf) bool { return leaf.Name == culprit })
		l.Leaves = append(l.Leaves, Leaf{Name: culprit, Outcome: *outcome})
		l.done[culprit], blamed[culprit] = true, true
	}
}

type lister struct {
	Listing
	binary  *Binary
	pattern Pattern
	known   map[string]Leaf
	done    map[string]bool // benchmarks that a later pass must leave out
}

// passHooked lists what one process reaches. If that process dies, culprit is
// the benchmark that it was in.
func (l *lister) passHooked(ctx context.Context) (culprit string, err error) {
	last := time.Now()
	s, err := startSession(l.binary, l.pattern.flag(), &tail{each: l.noteUnit})
	if err != nil {
		return "", err
	}
	var running []string
	for first := true; ; first = false {
		e, err := s.next(ctx)
		if err != nil {
			l.PeakMemory = max(l.PeakMemory, s.tree.PeakMemory())
			if len(running) > 0 {
				culprit = running[len(running)-1]
			}
			switch {
			case !errors.Is(err, errFinished):
				return culprit, err
			case culprit != "":
				return culprit, s.output.died(nil)
			}
			return "", nil
		}
		took := time.Since(last)
		last = last.Add(took)
		switch {
		case first:
			l.Startup = took
		case e.state == "" || e.state == parent:
			l.Setup[Function(e.name)] += took
		}

		leaf, known := l.known[e.name]
		switch {
		case e.state != "":
			running = running[:len(running)-1]
			leaf = Leaf{Name: e.name, Outcome: result.Outcome{State: e.state}, Procs: e.procs, Cost: took, Timed: e.sample.Wall}
			if e.state != result.Runs {
				leaf.Outcome = *ended(e.state, e.log)
			}
		case l.done[e.name]:
		case !known:
			running = append(running, e.name)
			s.output.forget()
			s.run(result.Request{N: 1})
			continue
		}
		if !l.done[e.name] && e.state != parent {
			l.conclude(leaf)
		}
		l.done[e.name] = true
		s.leave()
	}
}

// passPlain is passHooked for a binary without the hook.
func (l *lister) passPlain(ctx context.Context) (culprit string, err error) {
	// Skipping a name skips all that it begins, so only what must be is skipped.
	var skip []string
	for _, leaf := range l.Leaves {
		if leaf.Outcome.State.Broken() {
			skip = append(skip, exactly(leaf.Name))
		}
	}
	t, err := l.binary.readPlain(ctx, 0, l.pattern.flag(), "-test.skip="+strings.Join(skip, "|"), "-test.benchtime=1x")
	for _, leaf := range t.Leaves {
		if !l.done[leaf.Name] {
			l.Leaves = append(l.Leaves, leaf)
			l.done[leaf.Name] = true
		}
	}
	l.Package = t.Package
	l.PeakMemory, l.Directions = max(l.PeakMemory, t.PeakMemory), t.Directions
	// Package testing runs on for a moment after a panic, so the stack trace is
	// a better witness than the last name announced.
	if crash, ok := errors.AsType[*result.Outcome](err); ok {
		for _, name := range slices.Backward(t.announced) {
			if function := "." + Function(name); strings.Contains(crash.Output, function+"(") || strings.Contains(crash.Output, function+".") {
				return name, err
			}
		}
	}
	switch {
	case t.finished:
		return "", err
	case !t.open && Parent(t.current) != "":
		return Parent(t.current), err // between two of its sub-benchmarks
	}
	return t.current, err
}

// conclude adds a leaf, unless it is a parent that only passes on a child's failure.
func (l *Listing) conclude(leaf Leaf) {
	if leaf.Outcome.State == result.Failed && slices.ContainsFunc(l.Leaves, func(child Leaf) bool {
		return child.Outcome.State.Broken() && strings.HasPrefix(child.Name, leaf.Name+"/")
	}) {
		return
	}
	l.Leaves = append(l.Leaves, leaf)
}

// noteUnit records the direction in a line such as "Unit hits/op better=higher".
func (l *Listing) noteUnit(line string) {
	if !strings.HasPrefix(line, "Unit ") {
		return
	}
	for reader := benchfmt.NewReader(strings.NewReader(line), ""); reader.Scan(); {
		meta, ok := reader.Result().(*benchfmt.UnitMetadata)
		if !ok || meta.Key != "better" {
			continue
		}
		if d := result.Direction(meta.Value); d == result.Lower || d == result.Higher {
			if l.Directions == nil {
				l.Directions = make(map[string]result.Direction)
			}
			l.Directions[meta.Unit] = d
		}
	}
}
