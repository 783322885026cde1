package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/judge/stats"
)

// A Reading says which existing profiles to explain.
type Reading struct {
	// Sources are pprof files, or URLs of servers. Two that measure the same
	// thing are a base and a head; any others are of one program.
	Sources []string

	Ops    []float64     // the operations that each source covers, if known
	Dir    string        // where to look for source code
	Length time.Duration // for which to watch a server; zero for a default
	SaveIn string        // the folder for what is fetched; empty to keep nothing
	Status func(string)
}

// A source is the profiles from one file or server.
type source struct {
	name     string
	profiles map[profdiff.Metric]*profdiff.Profile
	files    []*profdiff.File
	perOp    bool
}

// Read explains profiles that tare did not take.
func Read(ctx context.Context, in Reading) (*Report, error) {
	if len(in.Ops) > 0 && len(in.Ops) != len(in.Sources) {
		return nil, fmt.Errorf("-ops needs one count for each profile, and has %d for %d", len(in.Ops), len(in.Sources))
	}
	r, s := new(Report), &Subject{PerOp: true}
	e := &evidence{build: &build{unlike: true}, profiles: make(map[profdiff.Metric]profdiff.Sides)}
	var labels []string
	var files []*profdiff.File
	for i := range in.Sources {
		from, err := in.open(ctx, i, r, s)
		if err != nil {
			return nil, err
		}
		labels, s.PerOp = append(labels, from.name), s.PerOp && from.perOp
		files = append(files, from.files...)
		for m, p := range from.profiles {
			sides := e.profiles[m]
			r.Compared = r.Compared || sides[head] != nil
			if r.Compared && len(in.Sources) > 2 {
				return nil, fmt.Errorf("%s measures the same thing as a profile before it; name two to compare them, or one of each kind", from.name)
			}
			e.profiles[m] = profdiff.Sides{sides[head], {p}}
		}
	}

	if r.Compared && len(files) == 2 {
		e.pairSnapshots(r, files, labels)
	}
	r.Title = strings.Join(labels, " and ")
	for side := range e.code {
		var all []*profdiff.Profile
		for _, sides := range e.profiles {
			all = append(all, sides[side]...)
		}
		if side == head || r.Compared {
			e.code[side] = newCode(filepath.FromSlash)
			e.code[side].owns = guessOwner(all...)
		}
	}
	e.code[head].dir = in.Dir
	if r.Compared {
		r.Title = labels[head] + " against " + labels[base]
		maps.DeleteFunc(e.profiles, func(_ profdiff.Metric, sides profdiff.Sides) bool { return sides[base] == nil })
		if !s.PerOp && e.snapshots == nil {
			e.equalise(r)
		}
	}
	s.Name = r.Title
	e.explain(s)
	r.Subjects = []*Subject{s}
	if len(s.Views) == 0 {
		r.warn("there are no samples in "+strings.Join(labels, " or "), "profile for longer, while the program is busy")
	} else if slices.ContainsFunc(s.Causes, func(c Cause) bool { return len(c.Excerpts) == 0 && c.Kind != GC && c.File != "" && !r.Compared }) {
		r.warn("some of the source was not found, or has changed since, so fewer patterns can be recognised", "run tare why in the folder of that revision")
	}
	return r, nil
}

func (in Reading) open(ctx context.Context, i int, r *Report, s *Subject) (source, error) {
	from := source{name: in.Sources[i], profiles: make(map[profdiff.Metric]*profdiff.Profile)}
	add := func(f *profdiff.File, metrics []profdiff.Metric) {
		if len(in.Ops) > 0 {
			f.Ops = in.Ops[i]
		}
		from.files, from.perOp = append(from.files, f), f.Ops > 0
		for _, m := range metrics {
			from.profiles[m] = f.Profile(m)
		}
		if !f.Symbolized() {
			r.warn(from.name+" has addresses but no names, as the profile of a stripped binary does",
				"add them from an unstripped build: go tool pprof -proto -output named.pprof BINARY PROFILE")
		}
	}
	if IsURL(from.name) {
		fetched, name, err := in.fetch(ctx, from.name, r)
		from.name = name
		for _, f := range fetched {
			add(f.file, f.metrics)
			r.keep(s, in.SaveIn, fmt.Sprintf("%d.%s.pprof", i+1, f.endpoint), f.content, nil)
		}
		return from, err
	}
	content, err := os.ReadFile(from.name)
	if errors.Is(err, os.ErrNotExist) {
		return from, fmt.Errorf("there is no file %s; name a pprof profile, the URL of a server, or packages", from.name)
	} else if err != nil {
		return from, fmt.Errorf("read a profile: %w", err)
	}
	f, err := profdiff.Parse(content)
	if err != nil {
		return from, fmt.Errorf("cannot read %s: %w", from.name, err)
	}
	add(f, f.Metrics())
	return from, nil
}

// pairSnapshots notes whether two files are snapshots of one process. If so it makes the
// earlier the base, and puts their labels in that order.
func (e *evidence) pairSnapshots(r *Report, files []*profdiff.File, labels []string) {
	snapshots, ok := profdiff.AsSnapshots(files[base], files[head])
	if !ok {
		return
	}
	e.snapshots = &snapshots
	if snapshots.Earlier != files[base] {
		slices.Reverse(labels)
		for m, sides := range e.profiles {
			e.profiles[m] = profdiff.Sides{sides[head], sides[base]}
		}
	}
	r.Remarks = append(r.Remarks, fmt.Sprintf(
		"%s holds all that %s does, so they are read as two snapshots of one process. For two runs, give -ops.",
		labels[head], labels[base]))
}

// equalise puts two profiles of unknown amounts of work on one footing. Most
// functions do not change, so the middle one of their ratios is that of the work.
func (e *evidence) equalise(r *Report) {
	var how string
	for m, sides := range e.profiles {
		if m == profdiff.InUse || m == profdiff.Goroutines {
			continue // these do not add up over operations
		}
		how = cmp.Or(how, "were compared as they are")
		all := sides.Sum(nil)
		var ratios []float64
		for _, series := range e.byFunction(m, nil) {
			if series.Mean(base) > 0.01*all.Mean(base) && series.Mean(head) > 0.01*all.Mean(head) {
				ratios = append(ratios, series.Mean(head)/series.Mean(base))
			}
		}
		if len(ratios) >= 3 {
			sides[base][0].Scale(stats.Median(ratios))
			how = "were scaled so that the typical function is unchanged"
		}
	}
	if how == "" {
		return
	}
	r.warn("the profiles do not say how much work they cover, and "+how,
		"give the operations in each, as in -ops 52000,31000, or let tare why take the profiles")
}
