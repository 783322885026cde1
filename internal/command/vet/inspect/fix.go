package inspect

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

	"github.com/tare/tare/internal/analysis/lint"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/atomicfile"
	"github.com/tare/tare/internal/text/distinct"
)

// maxPasses bounds the rounds of mending. One mend can bring a fault to light that
// it had hidden, and two that touch the same lines must take turns.
const maxPasses = 4

// A mending is the fixes made so far. They are in memory until all have been tried.
type mending struct {
	Options
	report    *Report
	originals map[string][]byte // the files as they were first read, by path
	texts     map[string][]byte // and as they are to be
	withheld  map[fixKey]bool
}

// A fixKey names a fix from one pass to the next, while its lines move.
type fixKey struct{ pkg, function, rule string }

func keyOf(f lint.Finding) fixKey { return fixKey{f.Package, f.Function, f.Code} }

// mend applies the fixes that leave the benchmarks passing, and returns what is found
// afterwards.
func (r *Report) mend(ctx context.Context, opts Options, read *lint.Report) (*lint.Report, error) {
	m := &mending{
		Options: opts, report: r,
		originals: make(map[string][]byte), texts: make(map[string][]byte), withheld: make(map[fixKey]bool),
	}
	for range maxPasses {
		mended, err := m.pass(ctx, read)
		if err != nil {
			return nil, fmt.Errorf("%w\n-fix has left every file as it was", err)
		}
		if mended == nil {
			break
		}
		read = mended
	}
	m.dropWithheld(read.Findings)
	return read, m.write()
}

// pass makes the fixes of one reading, and returns the next. That is nil if there was
// no fix to make.
func (m *mending) pass(ctx context.Context, read *lint.Report) (*lint.Report, error) {
	for {
		m.dropWithheld(read.Findings)
		edits, taken := compatible(read.Findings)
		if len(taken) == 0 {
			return nil, nil
		}
		texts := maps.Clone(m.texts)
		for path := range edits {
			var err error
			if texts[path], err = edited(read.Sources[path], edits[path]); err != nil {
				return nil, fmt.Errorf("mend %s: %w", path, err)
			}
		}
		mended, err := m.read(ctx, texts)
		if err != nil {
			return nil, err
		}
		failures, err := m.rehearse(ctx, read, taken, m.texts, texts)
		if err != nil {
			return nil, err
		}
		if len(failures) > 0 {
			m.withhold(failures)
			continue
		}
		for path := range edits {
			if m.originals[path] == nil {
				m.originals[path] = read.Sources[path]
			}
		}
		m.texts = texts
		m.report.Fixed = append(m.report.Fixed, taken...)
		return mended, nil
	}
}

// withhold sets aside the fixes behind some failures, and says why.
func (m *mending) withhold(failures []failure) {
	for _, failed := range failures {
		for _, f := range failed.fixes {
			if m.withheld[keyOf(f)] {
				continue
			}
			m.withheld[keyOf(f)] = true
			m.report.Warnings = append(m.report.Warnings, result.Diagnostic{
				Code:    "mend-withheld",
				Message: fmt.Sprintf("%s in %s of %s is not mended: with the mend, %s", f.Code, f.Function, f.Package, failed.reason),
				Remedy:  failed.remedy,
			})
		}
	}
}

func (m *mending) dropWithheld(findings []lint.Finding) {
	for i, f := range findings {
		if m.withheld[keyOf(f)] {
			findings[i].Fix = nil
		}
	}
}

// write saves the mended files, unless any has changed since it was read.
func (m *mending) write() error {
	paths := slices.Sorted(maps.Keys(m.texts))
	for _, path := range paths {
		if err := unchanged(path, m.originals[path]); err != nil {
			return fmt.Errorf("%w\n-fix has left every file as it was", err)
		}
	}
	for i, path := range paths {
		if err := replace(path, m.originals[path], m.texts[path]); err != nil {
			for _, written := range paths[:i] {
				err = errors.Join(err, replace(written, m.texts[written], m.originals[written]))
			}
			return err
		}
	}
	return nil
}

// replace writes text to the file at path, if that still holds old.
func replace(path string, old, text []byte) error {
	if err := unchanged(path, old); err != nil {
		return err
	}
	return atomicfile.Write(path, text)
}

func unchanged(path string, old []byte) error {
	now, err := os.ReadFile(path)
	if err == nil && !bytes.Equal(now, old) {
		return fmt.Errorf("%s changed while tare was mending it; run tare vet -fix again", path)
	}
	return err
}

// compatible returns, by file, the edits of as many fixes as do not overlap.
func compatible(findings []lint.Finding) (edits map[string][]lint.Edit, taken []lint.Finding) {
	edits = make(map[string][]lint.Edit)
	clashes := func(e lint.Edit) bool {
		return slices.ContainsFunc(edits[e.File], func(other lint.Edit) bool {
			return other != e && other.Start <= e.End && e.Start <= other.End
		})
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

// edited applies edits to a source file. One that gofmt would leave alone stays so;
// any other keeps its layout and its line endings.
func edited(old []byte, edits []lint.Edit) ([]byte, error) {
	text := slices.Clone(old)
	for _, e := range slices.SortedFunc(slices.Values(edits), func(a, b lint.Edit) int { return cmp.Compare(b.Start, a.Start) }) {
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
