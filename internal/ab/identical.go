package ab

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/gotest"
)

// findIdentical marks the suites that an edit cannot have touched, which need no
// comparing. It must run before anything is grafted.
//
// It errs toward measuring. The sides must differ in nothing but Go files, since a
// benchmark may read any other. And some suite must be built from one of those: a
// run in which nothing seems to differ is a test of the noise, or of something unseen.
func (j *job) findIdentical(ctx context.Context) {
	base := j.sides[0]
	unlike := func(s *side) bool {
		return s.root == "" || s.Go != base.Go || !slices.Equal(s.Flags, base.Flags) || !slices.Equal(s.Env, base.Env)
	}
	if len(j.suites) < 2 || j.Single || j.recording || j.hasDonor || len(j.Rivals) > 0 || j.Sampling.Count > 0 || slices.ContainsFunc(j.sides, unlike) {
		return
	}
	var edited []string
	for _, s := range j.sides[1:] {
		files, onlyGo := editedGoFiles(base.root, s.root)
		if !onlyGo {
			return
		}
		edited = append(edited, files...)
	}
	identical := slices.DeleteFunc(slices.Clone(j.suites), func(s *suite) bool {
		return slices.Contains(s.parts, nil) || base.mayUse(ctx, s.parts[0], edited)
	})
	touched := len(identical) < len(j.suites) && len(edited) > 0
	for _, s := range identical {
		s.identical = touched
	}
}

// editedGoFiles returns the files, relative to the roots, in which two trees differ,
// and whether all of those are Go source outside testdata.
func editedGoFiles(base, head string) (edited []string, onlyGo bool) {
	compare := func(from, to string, same func(ours, theirs string, entry fs.DirEntry) bool) error {
		return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir(), entry.Name() == "tare.toml", same(filepath.Join(from, name), filepath.Join(to, name), entry):
			case !entry.Type().IsRegular() || !strings.HasSuffix(name, ".go") || slices.Contains(strings.Split(name, "/"), "testdata"):
				return fs.ErrInvalid
			default:
				edited = append(edited, filepath.FromSlash(name))
			}
			return nil
		})
	}
	sameEntry := func(ours, theirs string, entry fs.DirEntry) bool {
		if entry.Type()&fs.ModeSymlink == 0 {
			return sameFile(ours, theirs)
		}
		target, _ := os.Readlink(ours)
		other, err := os.Readlink(theirs)
		return err == nil && target == other
	}
	exists := func(_, theirs string, _ fs.DirEntry) bool {
		_, err := os.Lstat(theirs)
		return err == nil
	}
	onlyGo = compare(base, head, sameEntry) == nil && compare(head, base, exists) == nil
	return edited, onlyGo
}

// mayUse reports whether p's test binary may depend on any of the edited files.
func (s *side) mayUse(ctx context.Context, p *part, edited []string) bool {
	uses := func(d gotest.Package) bool {
		dir, copied := s.relative(d.Dir)
		if d.Error != nil || !copied {
			return d.Error != nil
		}
		// A program that the benchmark starts may be built from any of them.
		if slices.Contains(d.Imports, "os/exec") || slices.Contains(d.Imports, "plugin") {
			return true
		}
		for _, name := range slices.Concat(d.SourceFiles(), d.TestFiles()) {
			if info, err := os.Lstat(filepath.Join(d.Dir, name)); err != nil || !info.Mode().IsRegular() {
				return true // a link may lead to one
			}
		}
		return slices.ContainsFunc(edited, func(file string) bool {
			below, err := filepath.Rel(dir, file)
			return filepath.Dir(file) == dir || err == nil && len(d.EmbedFiles) > 0 && filepath.IsLocal(below)
		})
	}
	if uses(p.pkg) {
		return true
	}
	dependencies, err := p.goCmd.Dependencies(ctx, p.pkg)
	// A linked folder, too, may be an edited one under another name.
	return err != nil || slices.ContainsFunc(dependencies, func(d gotest.Package) bool {
		real, _ := filepath.EvalSymlinks(d.Dir)
		_, inside := s.relative(real)
		return uses(d) || inside && real != d.Dir
	})
}
