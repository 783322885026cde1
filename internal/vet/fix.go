package vet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/format"
	"maps"
	"os"
	"slices"

	"github.com/tare/tare/internal/atomicfile"
	"github.com/tare/tare/internal/distinct"
	"github.com/tare/tare/internal/lint"
)

// maxPasses bounds the rounds of mending. One mend can bring a fault to light that
// it had hidden, and two that touch the same lines must take turns.
const maxPasses = 4

// mend applies the safe fixes, and returns what is found afterwards and what it fixed.
func (opts Options) mend(ctx context.Context, read *lint.Report) (*lint.Report, []lint.Finding, error) {
	var fixed []lint.Finding
	originals := make(map[string][]byte)
	for range maxPasses {
		edits, taken := compatible(read.Findings)
		if len(taken) == 0 {
			break
		}
		err := rewrite(edits, originals)
		if err == nil {
			read, err = opts.read(ctx)
		}
		if err != nil {
			return nil, nil, restore(originals, err)
		}
		fixed = append(fixed, taken...)
	}
	return read, fixed, nil
}

// compatible returns, by file, the edits of as many fixes as do not overlap.
func compatible(findings []lint.Finding) (edits map[string][]lint.Edit, taken []lint.Finding) {
	edits = make(map[string][]lint.Edit)
	clashes := func(e lint.Edit) bool {
		return slices.ContainsFunc(edits[e.File], func(other lint.Edit) bool { return other != e && other.Start <= e.End && e.Start <= other.End })
	}
	for _, f := range findings {
		if len(f.Fix) == 0 || slices.ContainsFunc(f.Fix, clashes) {
			continue
		}
		for _, e := range f.Fix {
			// Benchmarks that share a helper share its fix.
			edits[e.File] = distinct.Append(edits[e.File], e)
		}
		taken = append(taken, f)
	}
	return edits, taken
}

// rewrite applies edits to their files, noting what each held when first changed.
func rewrite(edits map[string][]lint.Edit, originals map[string][]byte) error {
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		old, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		text, err := edited(old, edits[path])
		if err == nil {
			err = atomicfile.Write(path, text)
		}
		if err != nil {
			return fmt.Errorf("mend %s: %w", path, err)
		}
		if originals[path] == nil {
			originals[path] = old
		}
	}
	return nil
}

// edited applies edits to a source file. One that gofmt would leave alone stays so;
// any other keeps its layout and its line endings.
func edited(old []byte, edits []lint.Edit) ([]byte, error) {
	text := slices.Clone(old)
	for _, e := range slices.SortedFunc(slices.Values(edits), func(a, b lint.Edit) int { return cmp.Compare(b.Start, a.Start) }) {
		if e.End > len(old) {
			return nil, errors.New("it changed while tare was reading it; run tare vet -fix again")
		}
		added := []byte(e.Text)
		if bytes.Contains(old, []byte("\r\n")) {
			added = bytes.ReplaceAll(added, []byte("\n"), []byte("\r\n"))
		}
		text = slices.Replace(text, e.Start, e.End, added...)
	}
	if formatted, err := format.Source(old); err == nil && bytes.Equal(formatted, old) {
		return format.Source(text)
	}
	return text, nil
}

// restore puts back the files that were mended before cause stopped the work.
func restore(originals map[string][]byte, cause error) error {
	for path, text := range originals {
		if err := atomicfile.Write(path, text); err != nil {
			return fmt.Errorf("%w\nand %s could not be put back: %w", cause, path, err)
		}
	}
	return fmt.Errorf("%w\n-fix has left every file as it was", cause)
}
