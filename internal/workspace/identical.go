package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/workspace/gocmd"
	"github.com/tare/tare/internal/workspace/samecode"
)

// FindIdentical marks the suites that an edit cannot have touched, which need no
// comparing. It must run before anything is grafted.
//
// It errs toward measuring. The sides must differ in nothing but Go files, since a
// build may use others in ways that the go command does not list. The suite must be
// unable to read files or start programs. And some suite must be built from an edited
// file: a run in which nothing seems to differ is a test of the noise, or of something
// unseen.
func (w *Workspace) FindIdentical(ctx context.Context) {
	base := w.Sides[0]
	unlike := func(s *Side) bool {
		return s.root == "" || s.Go != base.Go || !slices.Equal(s.Flags, base.Flags) || !slices.Equal(s.Env, base.Env)
	}
	suites := slices.DeleteFunc(slices.Clone(w.Suites), func(s *Suite) bool { return !w.builds(s) })
	if len(suites) < 2 || w.Single || w.GraftFrom != "" || len(w.Rivals) > 0 || slices.ContainsFunc(w.Sides, unlike) {
		return
	}
	edited := slices.DeleteFunc(w.differences(), func(file string) bool {
		return filepath.Base(file) == "tare.toml" || git.IsLitter(filepath.Base(file))
	})
	if len(edited) == 0 || slices.ContainsFunc(edited, func(file string) bool { return !w.isGoFile(file) }) {
		return
	}
	var identical []*Suite
	touched, inert := false, make(inertness)
	for _, s := range suites {
		if slices.Contains(s.Parts, nil) {
			touched = true
			continue
		}
		p := s.Parts[0]
		dependencies, err := p.Go.Dependencies(ctx, p.Package)
		switch {
		case err != nil || base.mayUse(dependencies, edited):
			touched = true
		case len(s.Unproven) == 0 && inert.of(dependencies):
			identical = append(identical, s)
		}
	}
	for _, s := range identical {
		s.Identical = touched
	}
}

// isGoFile reports whether a relative path is Go source outside testdata, and on no side a link.
func (w *Workspace) isGoFile(file string) bool {
	linked := slices.ContainsFunc(w.Sides, func(s *Side) bool {
		_, err := os.Readlink(filepath.Join(s.root, file))
		return err == nil
	})
	inTestdata := slices.Contains(fspath.Names(file), "testdata")
	return filepath.Ext(file) == ".go" && !inTestdata && !linked
}

// mayUse reports whether a test binary that has the dependencies may be built from any of the edited files.
func (s *Side) mayUse(dependencies []gocmd.Package, edited []string) bool {
	uses := func(d gocmd.Package) bool {
		dir, copied := s.relative(d.Dir)
		if d.Error != nil || !copied {
			return d.Error != nil
		}
		for _, name := range slices.Concat(d.SourceFiles(), d.TestFiles()) {
			if info, err := os.Lstat(filepath.Join(d.Dir, name)); err != nil || !info.Mode().IsRegular() {
				return true // a link may lead to one
			}
		}
		return slices.ContainsFunc(edited, func(file string) bool {
			return filepath.Dir(file) == dir || len(d.EmbedFiles) > 0 && fspath.Within(dir, file)
		})
	}
	// A linked folder, too, may be an edited one under another name.
	return slices.ContainsFunc(dependencies, func(d gocmd.Package) bool {
		real, _ := filepath.EvalSymlinks(d.Dir)
		_, inside := s.relative(real)
		return uses(d) || inside && real != d.Dir
	})
}

// RemarkOnCode says so if two revisions of a suite compile to the same code.
func (w *Workspace) RemarkOnCode(s *Suite) {
	built := s.Built()
	if len(built) == 0 || !built[0].Side.isBase() || built[0].Side.commit == nil {
		return
	}
	if len(s.Unproven) > 0 || len(w.Rivals) > 0 || s.Identical {
		return
	}
	for _, p := range built[1:] {
		if samecode.Identical(built[0].Binary.Path, p.Binary.Path) {
			p.Side.SameCode = append(p.Side.SameCode, s.ImportPath)
		}
	}
}

// WarnIfNothingChanged catches an edit to something else, such as a README, for
// which HEAD was compared with itself.
func (w *Workspace) WarnIfNothingChanged() {
	base, head := w.Sides[0], w.Sides[len(w.Sides)-1]
	if w.Base != "" || base.commit == nil || head.commit != nil || base.Commit != head.Commit {
		return
	}
	differs := func(s *Suite) bool {
		return w.builds(s) && !s.Identical && !s.unedited && !slices.Contains(head.SameCode, s.ImportPath)
	}
	if !slices.ContainsFunc(w.Suites, differs) {
		w.Run.Warn("no-code-edited", "the edits in the working tree change no code that these benchmarks are built from",
			"to judge your commits instead, give -head HEAD")
	}
}
