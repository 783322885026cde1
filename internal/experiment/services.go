package experiment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
)

// A Yard is the sides' main packages, built and never run.
type Yard struct {
	Run     *result.Run // its title, sides, machine, remarks and warnings
	Scratch string      // a folder that goes when the yard does
	Env     []string    // for every child of tare

	job *job
}

// A Main is one of the targets of a Yard, on every side.
type Main struct {
	ImportPath string

	job   *job
	suite *suite
}

// BuildMains makes the sides as Run does, and builds the main packages that are
// the targets with one more source file. It calls use while they exist and the
// machine is reserved.
func BuildMains(ctx context.Context, opts Options, extra []byte, use func(*Yard) error) error {
	j := newJob(opts)
	j.services = true
	if slices.ContainsFunc(slices.Concat([]string{opts.Base}, opts.Heads), IsBinary) {
		return errors.New("a service is built from source; name revisions, not binaries")
	}
	return j.do(ctx, j.findSuites, func(ctx context.Context) error { return j.buildYard(ctx, extra, use) })
}

func (j *job) buildYard(ctx context.Context, extra []byte, use func(*Yard) error) error {
	for _, s := range j.suites {
		for i, p := range s.parts {
			if p == nil {
				continue
			}
			if err := j.buildWith(ctx, i, p, extra); err != nil {
				return err
			}
		}
		j.canShuffle(s) // for its warnings
	}
	for _, s := range j.sides {
		j.run.Sides = append(j.run.Sides, s.Side)
	}
	err := use(&Yard{Run: j.run, Scratch: j.scratch, Env: j.childEnv, job: j})
	for _, b := range j.run.Benchmarks {
		for _, s := range j.suites {
			if s.importPath == b.Package {
				s.markUnproven(b)
			}
		}
	}
	return err
}

// buildWith builds a main package with a file that only the go command sees.
func (j *job) buildWith(ctx context.Context, i int, p *part, extra []byte) error {
	switch {
	case p.pkg.Name != "main":
		return fmt.Errorf("%s is not a main package in %s; name the one that starts the service", p.pkg.ImportPath, j.sides[i])
	case slices.ContainsFunc(p.goCmd.Flags, func(flag string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), "overlay") }):
		return errors.New("tare needs the go command's -overlay for its probe; leave that flag out")
	}
	j.Progress.Status("building " + p.pkg.ImportPath)
	source, index := filepath.Join(j.scratch, "extra.go"), filepath.Join(j.scratch, "extra.json")
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(p.pkg.Dir, "zz_tare.go"): source}})
	if err := errors.Join(os.WriteFile(source, extra, 0o644), os.WriteFile(index, overlay, 0o644)); err != nil {
		return err
	}
	flags, start := p.goCmd.Flags, awake.Now()
	p.goCmd.Flags = append(slices.Clone(flags), "-overlay", index)
	binary, err := p.goCmd.BuildMain(ctx, p.pkg)
	p.goCmd.Flags = flags
	if err != nil {
		return j.buildError(i, err)
	}
	j.sides[i].BuildSeconds += awake.Since(start).Seconds()
	j.adopt(i, p, binary)
	return nil
}

// Main returns what one of the targets stands for.
func (y *Yard) Main(target string) (*Main, error) {
	j := y.job
	for _, s := range j.suites {
		for i, p := range s.parts {
			dir, _, local := localPattern(j.Dir, j.sides[i].dir, target)
			if p != nil && (p.pkg.ImportPath == target || local && p.pkg.Dir == dir) {
				return &Main{ImportPath: s.importPath, job: j, suite: s}, nil
			}
		}
	}
	return nil, fmt.Errorf("%s is not one package; name the one that starts the service", target)
}

// Folder returns a side's counterpart of one of the user's folders.
func (y *Yard) Folder(side int, dir string) string {
	path, _, _ := localPattern(y.job.Dir, y.job.sides[side].dir, dir)
	return path
}

// OwnPaths rewrites the paths of a side's copy in text as the user's own.
func (y *Yard) OwnPaths(side int, text string) string { return y.job.ownPaths(side, text) }

// Exists reports whether a side has the package.
func (m *Main) Exists(side int) bool { return m.suite.parts[side] != nil }

// Binary returns a side's program, with its code in a layout. That of seed 0 is
// as built, and so is any other unless every side can be linked again.
func (m *Main) Binary(ctx context.Context, side, seed int) (path string, err error) {
	binary := m.suite.parts[side].binary
	if seed != 0 && m.job.canShuffle(m.suite) {
		if binary, err = binary.Layout(ctx, seed, false, m.job.Cache); err != nil {
			return "", err
		}
	}
	return binary.Path, nil
}

// DropLayouts frees the disk that the layouts so far take.
func (m *Main) DropLayouts() {
	for _, p := range m.suite.parts {
		if p != nil {
			p.binary.DropLayouts()
		}
	}
}
