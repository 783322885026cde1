package why

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/compiler"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/workspace/gocmd"
	"github.com/tare/tare/internal/workspace/samecode"
)

// newProfiler prepares to profile a target that runs on every side.
func (j *job) newProfiler(ctx context.Context, t *experiment.Target) (*profiler, error) {
	p := &profiler{
		job: j, target: t, sides: sidesOf(t),
		files: make(map[result.Kind][2][]*profdiff.File), orders: make(map[result.Kind][][]int),
	}
	var binaries [2]string
	for i, side := range p.sides {
		p.runners[side], binaries[side] = t.Runners[i], t.Runners[i].Binary.Path
	}
	if j.builds[binaries] == nil {
		b, err := p.readBuild(ctx)
		if err != nil {
			return nil, err
		}
		j.builds[binaries] = b
	}
	p.Evidence = cause.NewEvidence(j.builds[binaries])
	p.Evidence.Focus = j.Focus

	var files []string
	for _, name := range p.runners[head].Package.TestFiles() {
		files = append(files, filepath.ToSlash(filepath.Join(p.runners[head].Package.Dir, name)))
	}
	p.SetBenchmark(benchname.Prefix+benchname.Function(t.Benchmark.Name), files, t.Edited, t.Benchmark.Grafted)
	return p, nil
}

// prebuilt reports whether the sides are binaries that were given, whose source is unknown.
func (p *profiler) prebuilt() bool { return p.runners[head].Go == nil }

// readBuild compares the source and the machine code of a target's binaries.
func (p *profiler) readBuild(ctx context.Context) (*cause.Build, error) {
	var code [2]*cause.Code
	var packages [2][]gocmd.Package
	for _, side := range p.sides {
		r := p.runners[side]
		code[side] = cause.NewCode(func(file string) string { return r.Side.OwnPaths(filepath.FromSlash(file)) })
		var err error
		switch {
		case r.Go == nil && side == head:
			code[side].Dir = p.Sides.Dir
		case r.Go == nil:
		case p.target.Program:
			code[side].Program = r.Package.ImportPath
			packages[side], err = r.Go.Packages(ctx, "-deps", r.Package.ImportPath)
		default:
			packages[side], err = r.Go.Dependencies(ctx, r.Package)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, side := range p.sides {
		addOwnFiles(code[side], p.runners[side].Package, packages[side], packages[1-side])
	}
	b := cause.NewBuild(code)
	if !b.Compared() {
		return b, nil
	}
	if len(p.Selection.Rivals) > 0 {
		b.ConditionsDiffer = true
		return b, nil
	}
	b.Machine = samecode.Open(p.runners[base].Binary.Path, p.runners[head].Binary.Path)
	if b.Machine == nil && p.prebuilt() {
		p.report.Warn("code-not-compared", "the binaries are stripped, or for neither amd64 nor arm64, so their machine code "+
			"cannot be compared and a cause may be only where the linker put a function", "build them without -ldflags=-s, or name revisions")
	}
	sides := p.workspace.Run.Sides
	b.ConditionsDiffer = !slices.Equal(sides[base].Env, sides[head].Env) || sides[base].Go != sides[head].Go ||
		b.Machine == nil && (p.prebuilt() || !slices.Equal(sides[base].Flags, sides[head].Flags))
	return b, nil
}

// addOwnFiles lists the user's own files among the packages of a binary: those of the modules
// being developed, and of any other whose version differs among the other side's packages.
func addOwnFiles(c *cause.Code, target gocmd.Package, packages, others []gocmd.Package) {
	versions := make(map[string]string)
	for _, other := range others {
		if other.Module != nil {
			versions[other.Module.Path] = other.Module.Version
		}
	}
	for _, d := range packages {
		own, dir := !d.Standard || d.Dir == target.Dir, filepath.ToSlash(d.Dir)
		if d.Module != nil && d.Module.Version != "" {
			version, shared := versions[d.Module.Path]
			replaced := !cause.Downloaded(dir) && !strings.Contains(dir, "/vendor/")
			own = replaced || shared && version != d.Module.Version
		}
		if !own {
			continue
		}
		for _, name := range slices.Concat(d.GoFiles, d.CgoFiles, d.SFiles) {
			c.Add(d.PlainPath(), filepath.ToSlash(filepath.Join(d.Dir, name)))
		}
	}
}

// askCompiler gets the decisions in the packages that ran, and in those that were edited.
func (p *profiler) askCompiler(ctx context.Context) error {
	if p.prebuilt() || !p.NeedsDecisions() {
		return nil
	}
	wanted := slices.Concat(p.Asked, p.Packages())
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	if len(wanted) == len(p.Asked) {
		return nil
	}
	p.Asked = wanted
	p.Environment.Progress.Status(p.target.Benchmark.Name + ": asking the compiler for its decisions")
	sides := p.sides
	oneBinary := p.Compared() && p.runners[head].Binary.Path == p.runners[base].Binary.Path
	if oneBinary {
		sides = []int{base}
	}
	var asks errgroup.Group
	for _, side := range sides {
		r := p.runners[side]
		asks.Go(func() (err error) {
			p.Decisions[side], err = compiler.Ask(ctx, compiler.Build{
				Command: r.Go.Command, Flags: r.Go.Flags, Package: r.Package.ImportPath,
				Test: !p.target.Program, Scratch: p.workspace.Scratch, Locate: p.Code[side].Locate,
			}, wanted)
			if err != nil {
				return errors.New(r.Side.OwnPaths(err.Error()))
			}
			return nil
		})
	}
	if err := asks.Wait(); err != nil {
		p.Decisions = [2]compiler.Log{}
		if ctx.Err() == nil {
			p.report.Warn("no-compiler-decisions",
				"escapes, inlining and bounds checks were not looked at: "+err.Error(), "see them with go build -gcflags=-m")
		}
		return ctx.Err()
	}
	if oneBinary {
		p.Decisions[head] = p.Decisions[base]
	}
	return nil
}
