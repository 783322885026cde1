// Package graft makes head's version of a benchmark run against base's code.
//
// It splits each side's test files into declarations and works out which of
// them a benchmark needs. Those that are the same on both sides, along with
// all that they need in turn, are shared. The rest are copied into new test
// files in base. A declaration of base's that stands in the way is renamed if
// a benchmark left behind still needs it, and removed with the tests that use
// it if not. So every benchmark runs wholly one side's test code.
//
// The package reads syntax only, since the code may be for a newer Go than
// this program knows, and leaves the last word to the real compiler.
package graft

import (
	"context"
	"fmt"
)

// A Package is one side's copy of a Go package.
type Package struct {
	Dir         string
	TestFiles   []string          // base names of the _test.go files, internal and external, that build on this side
	ImportNames map[string]string // import path -> package name, for the imports of those files (may be incomplete)
}

// A Change is a top-level benchmark function that head added or edited (itself
// or anything in test files that it needs; comments and formatting do not
// count).
type Change struct {
	Name        string // with the Benchmark prefix
	New         bool   // base has no such benchmark
	LoopChanged bool   // one side loops with b.N and the other with b.Loop
	Grafted     bool   // set by Apply
	Reason      string // why Apply could not graft it, in one line; empty if it was not wanted
}

// Changes lists the benchmarks that head added or edited, sorted by name.
// It edits nothing.
func Changes(base, head Package) ([]Change, error) {
	p, err := loadPair(base, head)
	if err != nil {
		return nil, err
	}
	return p.changes(), nil
}

// Apply grafts the changed benchmarks for which want is true, by rewriting and
// adding files in base.Dir, and returns all the changes, wanted or not. A
// changed benchmark that a grafted one calls is grafted with it. Every other
// benchmark keeps base's version, and a graft that would disturb one is
// refused. Base's tests may not survive.
//
// compile builds base's test binary from the files now in the folder, which
// may be more than base.TestFiles. Its error should hold the compiler's output,
// whose positions save compiles. It is not called when there is nothing to
// try. If anything was grafted the files are left in a state that compiled,
// though the last call may have been for another. Otherwise, and on any error,
// they are left as they were.
func Apply(ctx context.Context, base, head Package, want func(name string) bool, compile func(context.Context) error) ([]Change, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p, err := loadPair(base, head)
	if err != nil {
		return nil, err
	}
	changes := p.changes()
	var wanted []string
	for _, c := range changes {
		if want(c.Name) {
			wanted = append(wanted, c.Name)
		}
	}

	s := &search{pair: p, compile: compile, reasons: map[string]string{}, broken: set[*decl]{}}
	if err := s.run(ctx, wanted); err != nil {
		if undo := s.laid.Undo(); undo != nil {
			return nil, fmt.Errorf("%w; restore %s: %w", err, base.Dir, undo)
		}
		return nil, err
	}
	for i := range changes {
		c := &changes[i]
		c.Grafted = s.grafted[c.Name]
		if !c.Grafted {
			c.Reason = s.reasons[c.Name]
		}
	}
	return changes, nil
}
