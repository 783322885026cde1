package experiment

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/subject/gotest"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace/checkout"
)

// runTests runs the tests of every side, if asked: those of the targets, and of
// every package that was edited. A head that fails them is not worth measuring.
func (j *job) runTests(ctx context.Context) error {
	if j.Tests == "" {
		return nil
	}
	edited, err := j.editedPaths(ctx)
	if err != nil {
		return err
	}
	for i, side := range j.sides {
		j.Progress.Status("testing " + side.String())
		ran, err := j.testSide(ctx, i, edited)
		failure, failed := errors.AsType[*gotest.CommandError](err)
		switch {
		case err == nil && ran == 0:
			j.run.Warn("no-tests-ran", "no tests ran in "+strings.TrimSuffix(j.describe(i), ",")+", so nothing shows that its answers are right",
				"check the pattern of -run, or name the packages whose tests cover this code")
		case err == nil:
			remark := fmt.Sprintf("%s ran and passed in %s", phrase.Count(ran, "test"), strings.TrimSuffix(j.describe(i), ","))
			j.Progress.Say(remark)
			j.run.Remarks = append(j.run.Remarks, remark+".")
		case !failed:
			return err
		case j.isBase(i):
			j.Progress.Say(j.ownPaths(i, failure.Output))
			j.run.Warn("base-fails-tests", j.describe(i)+" fails its tests",
				"if it gives wrong answers, its speed may be no fair mark: choose another with -base")
		default:
			j.Progress.Say(j.ownPaths(i, failure.Output))
			j.run.Broken = true
			j.run.Remarks = append(j.run.Remarks, "Nothing was measured, because a head fails its tests.")
			j.run.Warn("head-fails-tests", j.describe(i)+" fails its tests", "mend them, or measure anyway by leaving out -test and -run")
			return nil
		}
	}
	j.tested = true
	return nil
}

// checkTeardown reports a test binary that failed after its benchmarks had passed,
// as a TestMain that looks for leaked goroutines makes it.
func (j *job) checkTeardown(s *suite) {
	failure := func(p *part) string {
		if p == nil {
			return ""
		}
		return p.listing.Teardown
	}
	for i, p := range s.parts {
		if failure(p) != "" {
			j.run.Warn("teardown-fails", fmt.Sprintf("in %s %s fails after its benchmarks have run: %s", j.describe(i), s.importPath, failure(p)),
				"go test -run '^$' -bench . shows the whole message")
			j.run.Broken = j.run.Broken || j.Single || i > 0 && failure(s.parts[0]) == ""
		}
	}
}

// testSide runs side i's tests, and returns how many ran. If they fail, the error is a
// *gotest.CommandError, and if they do not compile, a *BuildError.
func (j *job) testSide(ctx context.Context, i int, edited []string) (ran int, err error) {
	var parts []*part
	for _, s := range j.suites {
		switch p := s.parts[i]; {
		case p == nil || p.goCmd == nil && j.whole:
		case p.goCmd == nil:
			if err := p.binary.Test(ctx, j.Tests); err != nil {
				return 0, err
			}
			return p.binary.CountTests(ctx, j.Tests)
		default:
			parts = append(parts, p)
		}
	}
	others, err := j.editedPackages(ctx, i, edited)
	if err != nil {
		return 0, err
	}
	others = slices.DeleteFunc(others, func(other *part) bool {
		return slices.ContainsFunc(parts, func(p *part) bool { return p.pkg.Dir == other.pkg.Dir })
	})
	ran, err = j.testParts(ctx, i, parts, j.Args)
	if err != nil {
		return 0, err
	}
	// The arguments are for the targets. Another package's binary would refuse their flags.
	more, err := j.testParts(ctx, i, others, nil)
	if broken, ok := errors.AsType[*BuildError](err); ok && j.isBase(i) && !j.mayLackSources(ctx, err) {
		err = &gotest.CommandError{Output: broken.message} // it can still be measured
	}
	return ran + more, err
}

func (j *job) testParts(ctx context.Context, i int, parts []*part, args []string) (ran int, err error) {
	var commands []*gotest.Go
	packages := make(map[*gotest.Go][]gotest.Package)
	for _, p := range parts {
		if len(p.pkg.TestFiles()) > 0 {
			commands = distinct.Append(commands, p.goCmd)
			packages[p.goCmd] = append(packages[p.goCmd], p.pkg)
		}
	}
	for _, g := range commands {
		n, err := g.Test(ctx, j.Tests, packages[g], args)
		ran += n
		if err == nil {
			continue
		}
		if _, failed := errors.AsType[*gotest.CommandError](err); failed {
			if broken := g.CompileAll(ctx, packages[g]); broken != nil {
				return ran, j.buildError(i, broken)
			}
		}
		return ran, err
	}
	return ran, nil
}

// editedPaths returns the paths, relative to the top of the repository, at which the
// sides differ. Where they are one working tree, those are its edits.
func (j *job) editedPaths(ctx context.Context) (files []string, err error) {
	first := j.sides[0]
	for _, s := range j.sides[1:] {
		if s.root != "" {
			files = append(files, differingFiles(first.root, s.root, nil)...)
		}
	}
	if !first.Dirty {
		return files, nil
	}
	repo, err := git.Open(ctx, j.Dir)
	if err != nil {
		return nil, err
	}
	edits, err := repo.Edits(ctx, j.Outputs...)
	for _, e := range edits {
		files = append(files, e.Path)
	}
	return files, err
}

// editedPackages returns side i's packages that are built or tested with one of the files.
func (j *job) editedPackages(ctx context.Context, i int, files []string) (parts []*part, err error) {
	s := j.sides[i]
	if len(files) == 0 {
		return nil, nil
	}
	root := s.root
	if root == "" {
		repo, err := git.Open(ctx, j.Dir)
		if err != nil {
			return nil, err
		}
		root = repo.Root
	}
	embedded := checkout.Embedded(root)
	var targets []string
	for _, file := range files {
		if dir, ok := packageOf(root, file, embedded); ok {
			targets = distinct.Append(targets, "./"+filepath.ToSlash(dir))
		}
	}
	if len(targets) == 0 {
		return nil, nil
	}
	for _, query := range queries(root, root, targets) {
		g, err := j.openGo(ctx, s, query.dir)
		var packages []gotest.Package
		if err == nil {
			packages, err = g.Packages(ctx, query.patterns...)
		}
		if failure, ok := errors.AsType[*gotest.CommandError](err); ok {
			// Such as a module that the workspace leaves out.
			reason, _, _ := strings.Cut(j.ownPaths(i, failure.Output), "\n")
			j.run.Warn("tests-not-run", fmt.Sprintf("in %s the tests of some edited packages cannot be run: %s", j.describe(i), reason),
				"run them with go test")
		} else if err != nil {
			return nil, err
		}
		for _, p := range packages {
			parts = append(parts, &part{goCmd: g, pkg: p})
		}
	}
	return parts, nil
}

// packageOf returns the folder of the package that has a file as its source, its test data
// or an embedded file. Both paths are relative to root.
func packageOf(root, file string, embedded func(string) bool) (dir string, ok bool) {
	owner, _, isData := strings.Cut("/"+filepath.ToSlash(file), "/testdata/")
	switch {
	case isData:
		dir = filepath.Join(".", owner)
	case checkout.IsCompiled(file):
		dir = filepath.Dir(file)
	case embedded(file):
		dir = filepath.Dir(file)
		for dir != "." && !hasGoFiles(filepath.Join(root, dir)) {
			dir = filepath.Dir(dir)
		}
	default:
		return "", false
	}
	return dir, !outsidePackages(dir) && hasGoFiles(filepath.Join(root, dir))
}

func hasGoFiles(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".go" })
}
