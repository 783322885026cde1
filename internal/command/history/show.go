package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/store/history/timeline"
	"github.com/tare/tare/internal/text/phrase"
)

func (h *options) show(ctx context.Context, c *command.Call) error {
	switch {
	case h.Method.Tolerance == 0:
		return errors.New("-tolerance must be above zero")
	case len(h.Sides.Heads) > 1:
		return errors.New("a history is judged along one line of commits; give -head once")
	case len(h.Sides.Heads) > 0 && h.repo == nil:
		return h.noRepo
	}
	return h.render(ctx, c)
}

func (h *options) render(ctx context.Context, c *command.Call) error {
	bench := h.Selection.Bench
	if c.Given("main") || c.Given("exec") {
		bench = benchname.Pattern{} // a default for -bench is not about programs
	}
	filter, err := newFilter(bench, c.Args)
	if err != nil {
		return err
	}
	store, err := history.Open(ctx, h.folder, filter.wants)
	if err != nil {
		return err
	}
	opts := timeline.Options{Last: h.last, Unit: metric.Tidy(h.unit), Tolerance: h.Method.Tolerance, Directions: c.Config.Directions}
	if h.repo != nil && !h.all {
		// A repository without commits is as good as none.
		if tip, err := h.repo.Resolve(ctx, append(h.Sides.Heads, "HEAD")[0]); err == nil {
			line, whole, err := h.repo.Mainline(ctx, "", tip.Hash)
			if err != nil {
				return err
			}
			opts.Mainline, opts.Shallow = line, !whole
		} else if len(h.Sides.Heads) > 0 {
			return err
		}
	}
	t := timeline.New(store, opts)
	if len(t.Series) == 0 && len(filter.seen) > 0 && (c.Given("bench") || len(c.Args) > 0 || h.unit != "") {
		return filter.noMatch(h.Selection.Bench.Text, h.unit)
	}
	return c.Write(report.Rendering{
		Document: func() *document.Document { return newDocument(t, store, h.Rows.All) },
		JSON:     func() any { return timelineJSON(t, extraRemarks(t, store), store.Damaged) },
		Warnings: store.Damaged,
	})
}

func (h *options) list(ctx context.Context, c *command.Call) error {
	if len(c.Args) > 0 {
		return errors.New("history list takes no arguments")
	}
	store, err := history.Open(ctx, h.folder, nil)
	if err != nil {
		return err
	}
	return c.Write(report.Rendering{
		Document: func() *document.Document { return runsDocument(store, h.Rows.All) },
		JSON:     func() any { return runsJSON(store) },
		Warnings: store.Damaged,
	})
}

// A filter chooses benchmarks by their stored names, since their source may be gone.
type filter struct {
	bench    benchname.Pattern // without a Text, every benchmark
	packages []*regexp.Regexp

	mu      sync.Mutex
	seen    map[string]bool
	matched bool
}

func newFilter(bench benchname.Pattern, packages []string) (*filter, error) {
	f := &filter{bench: bench, seen: make(map[string]bool)}
	for _, pattern := range packages {
		text := strings.NewReplacer(`/\.\.\.`, `(/.*)?`, `\.\.\.`, `.*`).Replace(regexp.QuoteMeta(importPath(pattern)))
		matcher, err := regexp.Compile("^" + text + "$")
		if err != nil {
			return nil, fmt.Errorf("%q is not a pattern of packages: %w", pattern, err)
		}
		f.packages = append(f.packages, matcher)
	}
	return f, nil
}

// importPath turns a pattern such as ./codec/... into one of import paths.
// Outside a module it matches any path that ends so.
func importPath(pattern string) string {
	pattern = filepath.ToSlash(pattern)
	if !strings.HasPrefix(pattern, ".") || strings.HasPrefix(pattern, "...") {
		return pattern
	}
	below := pattern
	for dir, err := os.Getwd(); err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if data, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			return path.Join(modfile.ModulePath(data), below)
		}
		below = path.Join(filepath.Base(dir), below)
	}
	return path.Join("...", pattern)
}

func (f *filter) wants(b *history.Benchmark) bool {
	wanted := (f.packages == nil || slices.ContainsFunc(f.packages, func(p *regexp.Regexp) bool { return p.MatchString(b.Package) })) &&
		(f.bench.Text == "" || f.bench.Selects(&result.Benchmark{Name: b.Name}))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen[b.Name], f.matched = true, f.matched || wanted
	return wanted
}

func (f *filter) noMatch(bench, unit string) error {
	if f.matched {
		return fmt.Errorf("those benchmarks have no results in %s; tare history -v lists every unit", cmp.Or(unit, "those commits"))
	}
	names := slices.Sorted(maps.Keys(f.seen))
	return fmt.Errorf("no benchmark in the history matches;%s it has %s", phrase.Suggest("", bench, names), phrase.Some(names))
}
