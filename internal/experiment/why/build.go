package why

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/workspace/gocmd"
	"github.com/tare/tare/internal/workspace/samecode"
)

// open starts the inquiry into a target that runs on every side.
func (j *job) open(ctx context.Context, t *experiment.Target) (q *inquiry, err error) {
	q = &inquiry{job: j, target: t, evidence: &evidence{profiles: make(map[profdiff.Metric]profdiff.Sides)}}
	var key [2]string
	for i, p := range t.Runners {
		side := i + len(q.runners) - len(t.Runners)
		q.runners[side], key[side], q.sides = p, p.Binary.Path, append(q.sides, side)
	}
	if j.builds[key] == nil {
		if j.builds[key], err = q.readBuild(ctx); err != nil {
			return nil, err
		}
	}
	q.build = j.builds[key]
	q.entry = q.findBenchmark()
	q.editedBenchmark, q.sharedBenchmark = t.Edited && q.entry != nil, t.Benchmark.Grafted
	return q, nil
}

// readBuild compares the source and the machine code of a target's binaries.
func (q *inquiry) readBuild(ctx context.Context) (*build, error) {
	var dependencies [2][]gocmd.Package
	for _, side := range q.sides {
		var err error
		switch p := q.runners[side]; {
		case p.Go == nil:
		case q.target.Program:
			dependencies[side], err = p.Go.Packages(ctx, "-deps", p.Package.ImportPath)
		default:
			dependencies[side], err = p.Go.Dependencies(ctx, p.Package)
		}
		if err != nil {
			return nil, err
		}
	}
	b := new(build)
	for _, side := range q.sides {
		p := q.runners[side]
		b.code[side] = newCode(func(file string) string { return p.Side.OwnPaths(filepath.FromSlash(file)) })
		if p.Go != nil {
			b.code[side].list(p, q.target.Program, dependencies[side], dependencies[1-side])
		} else if side == head {
			b.code[side].dir = q.Sides.Dir
		}
	}
	if q.Sides.Single {
		return b, nil
	}
	b.edits = findEdits(b.code)
	if len(q.Selection.Rivals) > 0 {
		b.unlike = true
		return b, nil
	}
	b.machine = samecode.Open(q.runners[base].Binary.Path, q.runners[head].Binary.Path)
	if b.machine == nil && q.runners[head].Go == nil {
		q.warn("the binaries are stripped, or not ELF, so their machine code cannot be compared and a cause may be only where the linker put a function",
			"build them without -ldflags=-s, or name revisions")
	}
	sides := q.workspace.Run.Sides
	b.unlike = !slices.Equal(sides[base].Env, sides[head].Env) || sides[base].Go != sides[head].Go ||
		b.machine == nil && (q.runners[head].Go == nil || !slices.Equal(sides[base].Flags, sides[head].Flags))
	return b, nil
}

// list records which files are the user's own: those of the modules being
// developed, and of any other whose version differs on the other side.
func (c *code) list(p *experiment.Runner, program bool, packages, others []gocmd.Package) {
	versions := make(map[string]string)
	for _, other := range others {
		if other.Module != nil {
			versions[other.Module.Path] = other.Module.Version
		}
	}
	c.packages, c.trimmed = make(map[string]string), make(map[string]string)
	if program {
		c.program = p.Package.ImportPath
	}
	for _, d := range packages {
		own := !d.Standard || d.Dir == p.Package.Dir
		if dir := filepath.ToSlash(d.Dir); d.Module != nil && d.Module.Version != "" {
			version, shared := versions[d.Module.Path]
			replaced := !moduleVersion.MatchString(dir) && !strings.Contains(dir, "/vendor/")
			own = replaced || shared && version != d.Module.Version
		}
		if !own {
			continue
		}
		importPath, _, _ := strings.Cut(d.ImportPath, " ") // a variant for tests
		for _, name := range slices.Concat(d.GoFiles, d.CgoFiles, d.SFiles) {
			file := filepath.ToSlash(filepath.Join(d.Dir, name))
			c.packages[file] = importPath
			c.trimmed[path.Join(strings.TrimSuffix(importPath, "_test"), name)] = file
			c.trimmed[path.Join(importPath, name)] = file
		}
	}
}

// findBenchmark returns the declaration of the benchmark in head, or nil.
func (q *inquiry) findBenchmark() *place {
	name, _, _ := strings.Cut(q.target.Benchmark.Name, "/")
	c, p := q.code[head], q.runners[head].Package
	for _, file := range p.TestFiles() {
		if source := c.file(filepath.ToSlash(filepath.Join(p.Dir, file))); source != nil {
			for _, decl := range source.Decls {
				if decl.Name == "Benchmark"+name {
					return new(c.placeOf(decl, decl.First))
				}
			}
		}
	}
	return nil
}

// askCompiler gets the decisions in the packages that ran, and in those that were edited.
func (q *inquiry) askCompiler(ctx context.Context) error {
	if !q.needsCompiler() {
		return nil
	}
	wanted := make(map[string]bool)
	maps.Copy(wanted, q.asked)
	want := func(side int, file string) { wanted[strings.TrimSuffix(q.code[side].packages[file], "_test")] = true }
	for _, side := range q.sides {
		for _, m := range []profdiff.Metric{profdiff.CPU, profdiff.Bytes} {
			q.each(m, side, func(s profdiff.Stack) {
				for _, frame := range s.Frames {
					if p := q.code[side].place(frame); p != nil {
						want(side, p.File)
					}
				}
			})
		}
		for _, versions := range q.edits.decls {
			if versions[side] != nil {
				want(side, versions[side].File.Path)
			}
		}
	}
	if len(wanted) == len(q.asked) {
		return nil
	}
	q.asked = wanted
	for _, side := range q.sides {
		p := q.runners[side]
		if side == head && q.compared() && p.Binary.Path == q.runners[base].Binary.Path {
			q.decisions[head] = q.decisions[base]
			continue
		}
		q.Environment.Progress.Status(fmt.Sprintf("%s: asking the compiler for its decisions", q.target.Benchmark.Name))
		log, err := compiler.Ask(ctx, compiler.Build{
			Command: p.Go.Command, Flags: p.Go.Flags, Package: p.Package.ImportPath, Test: !q.target.Program, Scratch: q.workspace.Scratch,
		}, slices.Sorted(maps.Keys(wanted)))
		if err != nil {
			q.decisions = [2]*compiler.Log{}
			if ctx.Err() != nil {
				return err
			}
			q.warn("escapes, inlining and bounds checks were not looked at: "+p.Side.OwnPaths(err.Error()), "see them with go build -gcflags=-m")
			return nil
		}
		log.Rename(q.code[side].locate)
		q.decisions[side] = log
	}
	return nil
}

// needsCompiler reports whether the compiler's decisions could explain anything.
func (q *inquiry) needsCompiler() bool {
	switch {
	case q.runners[head].Go == nil:
		return false
	case q.Sides.Single:
		return q.size(profdiff.Bytes) >= 1
	}
	l := q.ledger()
	return l.suspected() > 0 || l.attribution().allocation(profdiff.Objects, metric.Allocs, 0.01).sum > 0
}
