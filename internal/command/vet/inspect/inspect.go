// Package inspect is the workflow of tare vet: it reads benchmarks, mends them, and runs
// them to see what reading cannot show.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/analysis/lint"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// Options say what to check.
type Options struct {
	Environment workspace.Environment
	Sides       workspace.Spec // of a single side
	Selection   experiment.Selection

	Rules []string // all, if empty
	Fix   bool

	Run    bool
	Time   time.Duration // for running one benchmark
	Memory int64         // resident bytes, for running one benchmark
}

// A Report is the outcome of a check. Its paths are relative to the working
// directory, where they lie beneath it.
type Report struct {
	Findings []lint.Finding
	Fixed    []lint.Finding // with the lines that they had

	Functions int     // benchmark functions that were read
	Ran       int     // leaf benchmarks that were run and judged
	Unjudged  []Lapse // and those that were not
	Warnings  []result.Diagnostic
}

// A Lapse is a benchmark that running could not judge, or not in full.
type Lapse struct {
	Package   string `json:"package"`
	Benchmark string `json:"benchmark"`
	Reason    string `json:"reason"`
	Remedy    string `json:"remedy,omitempty"`
}

// Check does all that opts ask for.
func Check(ctx context.Context, opts Options) (*Report, error) {
	r := new(Report)
	read, err := opts.read(ctx, nil)
	if err == nil && opts.Fix {
		read, err = r.mend(ctx, opts, read)
	}
	if err != nil {
		return nil, err
	}
	r.Findings, r.Functions = read.Findings, len(read.Functions)
	if r.Functions == 0 {
		r.sayWhere(opts)
	}
	if opts.Run && r.Functions > 0 {
		if err := r.run(ctx, opts, read.Functions); err != nil {
			return nil, err
		}
		lint.Sort(r.Findings)
	}
	for _, findings := range [][]lint.Finding{r.Findings, r.Fixed} {
		for i := range findings {
			findings[i].File, findings[i].Cause.File = opts.relative(findings[i].File), opts.relative(findings[i].Cause.File)
		}
	}
	return r, nil
}

// sayWhere warns, when no benchmark was read, if other modules have some.
func (r *Report) sayWhere(opts Options) {
	remedy := opts.elsewhere()
	if remedy != "" {
		r.Warnings = append(r.Warnings, result.Diagnostic{Code: "benchmarks-elsewhere", Message: "these packages have no benchmarks", Remedy: remedy})
	}
}

// settings returns how to build the packages of a query.
func (opts Options) settings(q workspace.Query) gocmd.Settings {
	sides := opts.Sides
	settings := gocmd.Settings{Dir: q.Dir, Env: q.Env, Flags: sides.Flags}
	if sides.Tags != "" {
		settings.Flags = append([]string{"-tags=" + sides.Tags}, settings.Flags...)
	}
	return settings
}

// read checks the source, with texts in place of the files at their paths.
func (opts Options) read(ctx context.Context, texts map[string][]byte) (*lint.Report, error) {
	read, err := opts.readModules(ctx, texts)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, f := range read.Functions {
		names = append(names, benchname.Short(f.Name))
	}
	read.Functions = slices.DeleteFunc(read.Functions, func(f lint.Function) bool { return !opts.selects(f.Name) })
	read.Findings = slices.DeleteFunc(read.Findings, func(f lint.Finding) bool {
		return !opts.selects(f.Function) || !opts.wants(f.Code)
	})
	if len(names) > 0 && len(read.Functions) == 0 {
		typed := opts.Selection.Bench.Text
		slip := strings.TrimSpace(phrase.Suggest("", benchname.Short(typed), names))
		return nil, fmt.Errorf("-bench %s matches none of the %d benchmark functions; %s",
			typed, len(names), cmp.Or(opts.elsewhere(), slip, "go test -list Benchmark names them"))
	}
	return read, nil
}

// readModules checks the packages of each module that the patterns lead into.
func (opts Options) readModules(ctx context.Context, texts map[string][]byte) (*lint.Report, error) {
	dir, patterns := opts.Sides.Dir, opts.Selection.Patterns
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	for _, pattern := range patterns {
		if workspace.Queries(dir, []string{pattern}) == nil {
			return nil, fmt.Errorf("no package matches %s; run tare in a module, and name packages as for go test", pattern)
		}
	}
	opts.Environment.Progress.Status("reading " + strings.Join(patterns, " "))
	all := new(lint.Report)
	for _, q := range workspace.Queries(dir, patterns) {
		read, err := lint.Run(ctx, opts.settings(q), texts, q.Patterns...)
		if err != nil {
			return nil, err
		}
		all.Add(read)
	}
	if all.Packages == 0 {
		return nil, fmt.Errorf("no package matches %s; %s",
			strings.Join(patterns, " "), cmp.Or(opts.elsewhere(), "name packages as for go test"))
	}
	return all, nil
}

func (opts Options) elsewhere() string {
	return workspace.Elsewhere(opts.Sides.Dir, opts.Selection.Patterns, opts.Selection.Bench)
}

func (opts Options) selects(function string) bool { return opts.Selection.Bench.Enters(function) }

func (opts Options) wants(rule string) bool {
	return len(opts.Rules) == 0 || slices.Contains(opts.Rules, rule)
}

func (opts Options) relative(path string) string {
	if rel, err := filepath.Rel(opts.Sides.Dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}
