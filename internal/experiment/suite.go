package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject/gotest"
	"github.com/tare/tare/internal/subject/program"
	"github.com/tare/tare/internal/workspace/checkout"
)

// A suite is one package, on every side.
type suite struct {
	key        string // the same on every side, even if the module was renamed
	importPath string
	parts      []*part // by side; nil where the package does not exist

	functions  []string            // top-level benchmarks that the patterns enter, on any side
	listed     bool                // all of them have been listed
	warnings   []result.Diagnostic // for every row
	identical  bool                // every side builds it from the same source, and it reads nothing that differs
	ownData    bool                // the sides' testdata or helper packages differ, and were not grafted
	unedited   bool                // the base builds it from the same source as the last head
	unproven   []result.Diagnostic // why some side is not wholly its own
	edits      map[string]edit
	benchmarks []*result.Benchmark
	layouts    *gotest.Match // nil until it is measured, and if it has only one
}

// A part is one side's share of a suite.
type part struct {
	goCmd     *gotest.Go // nil for a prebuilt binary or a command line
	pkg       gotest.Package
	functions []string // that this side's pattern enters

	binary  *gotest.Binary   // nil until built, and where there is nothing to run
	command *program.Command // nil unless the suite is a whole program
	listing gotest.Listing
	fault   *result.Outcome                   // what kept every benchmark from running
	leaves  map[*result.Benchmark]gotest.Leaf // this side's counterpart of each row
}

// findSuites makes the source of every side, and finds its packages and their benchmarks.
func (j *job) findSuites(ctx context.Context) error {
	if j.sides[0].binary != "" {
		return j.findPrebuilt(ctx)
	}
	for i := range j.sides {
		if err := j.copySource(ctx, i); err != nil {
			return err
		}
	}
	if err := j.makeSources(ctx); err != nil {
		return err
	}
	var err error
	switch {
	case len(j.Commands) > 0:
		err = j.findCommands(ctx)
	case j.suites == nil:
		err = j.findPackages(ctx)
	}
	if err != nil {
		return err
	}
	j.warnOfLeftOut()
	return j.findUnproven(ctx)
}

// openGo returns a side's go command for one of its folders.
func (j *job) openGo(ctx context.Context, s *side, dir string) (*gotest.Go, error) {
	env := slices.Concat(j.childEnv, s.tree.Env, s.Env)
	return gotest.Open(ctx, gotest.Settings{Dir: dir, Env: env, Flags: s.Flags, Scratch: j.scratch})
}

// findPackages makes a suite of each package that the targets name.
func (j *job) findPackages(ctx context.Context) error {
	j.suites, j.names = nil, nil
	var complaints []string
	for i, s := range j.sides {
		j.Progress.Status("reading " + s.String())
		for _, query := range queries(j.Dir, s.dir, j.Targets) {
			g, err := j.openGo(ctx, s, query.dir)
			var packages []gotest.Package
			if err == nil {
				s.Go = g.Version
				packages, err = g.Packages(ctx, query.patterns...)
			}
			if err != nil {
				return j.buildError(i, err)
			}
			for _, p := range packages {
				if p.Error != nil && len(p.SourceFiles())+len(p.TestFiles()) == 0 {
					complaints = append(complaints, j.ownPaths(i, p.Error.Err))
				} else if err := j.addPart(i, &part{goCmd: g, pkg: p}); err != nil {
					return err
				}
			}
		}
	}
	if len(j.suites) == 0 {
		return fmt.Errorf("no Go packages match %s; run tare in a module, or name packages as you would for go test\n%s",
			cmp.Or(strings.Join(j.Targets, " "), "./..."), strings.Join(slices.Compact(complaints), "\n"))
	}
	if err := j.checkTargets(); err != nil {
		return err
	}
	return j.chooseMains()
}

// copySource gives a side its own copy of the source, if it needs one and has none yet.
func (j *job) copySource(ctx context.Context, i int) error {
	s := j.sides[i]
	if s.repo == nil {
		s.dir = j.Dir
	}
	if s.dir != "" {
		return nil
	}
	j.Progress.Status("copying " + s.String())
	tree, err := j.checkOut(ctx, i)
	if err != nil {
		return err
	}
	s.root, s.dir, s.tree = tree.Root, tree.Dir, tree
	for _, note := range tree.Notes {
		j.run.Remarks = append(j.run.Remarks, fmt.Sprintf("On %s: %s.", s, strings.TrimSuffix(note, ".")))
	}
	return nil
}

func (j *job) checkOut(ctx context.Context, i int) (checkout.Tree, error) {
	s := j.sides[i]
	tree, err := checkout.Make(ctx, s.repo, s.commit, j.Dir, j.folder(i), j.CopySize)
	if err != nil {
		return tree, fmt.Errorf("copy %s: %w", s, err)
	}
	return tree, nil
}

// discardCopy clears the place of the i'th side's copy, if it has one.
func (j *job) discardCopy(i int) error {
	bin, err := os.MkdirTemp(j.scratch, "old")
	if err != nil {
		return err
	}
	// Whatever cannot be removed now goes with the scratch folder.
	defer os.RemoveAll(bin)
	if err := os.Rename(j.folder(i), filepath.Join(bin, "copy")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("clear the copy of %s: %w", j.sides[i], err)
	}
	return nil
}

// folder returns where the i'th side is copied to.
func (j *job) folder(i int) string { return filepath.Join(j.scratch, strconv.Itoa(i)) }

// addPart files a side's package under its suite.
func (j *job) addPart(i int, p *part) error {
	s, key := j.sides[i], p.pkg.ImportPath
	if rel, ok := s.relative(p.pkg.Dir); ok {
		key = rel
	}
	at := slices.IndexFunc(j.suites, func(s *suite) bool { return s.key == key })
	if at < 0 {
		at = len(j.suites)
		j.suites = append(j.suites, &suite{key: key, parts: make([]*part, len(j.sides))})
	}
	j.suites[at].importPath = p.pkg.ImportPath
	functions, err := p.pkg.Benchmarks()
	j.setPart(j.suites[at], i, p, functions)
	return err
}

func (j *job) setPart(s *suite, i int, p *part, functions []string) {
	s.parts[i] = p
	j.names = append(j.names, functions...)
	for _, function := range functions {
		if !j.sides[i].pattern.Enters(function) {
			continue
		}
		p.functions = append(p.functions, function)
		if !slices.Contains(s.functions, function) {
			s.functions = append(s.functions, function)
		}
	}
}

// relative returns the path of dir within the side's copy, if it lies there.
func (s *side) relative(dir string) (string, bool) {
	rel, err := filepath.Rel(s.root, dir)
	return rel, s.root != "" && err == nil && filepath.IsLocal(rel)
}

// checkTargets makes sure that no plain package name was a slip.
func (j *job) checkTargets() error {
	for _, target := range j.Targets {
		if strings.Contains(target, "...") || slices.Contains([]string{"all", "std", "cmd", "work", "tool"}, target) {
			continue
		}
		found := slices.ContainsFunc(j.suites, func(s *suite) bool {
			for i, p := range s.parts {
				dir, _, local := localPattern(j.Dir, j.sides[i].dir, target)
				if p != nil && (p.pkg.ImportPath == target || local && p.pkg.Dir == dir) {
					return true
				}
			}
			return false
		})
		if !found {
			return fmt.Errorf("no side has a Go package %s; check its name, and begin a folder's with ./", target)
		}
	}
	return nil
}

// findPrebuilt makes the one suite of the sides' test binaries.
func (j *job) findPrebuilt(ctx context.Context) error {
	s := &suite{parts: make([]*part, len(j.sides))}
	j.suites = []*suite{s}
	for i, side := range j.sides {
		binary, importPath, err := gotest.Prebuilt(side.binary)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no test binary %s; make one with go test -c -o %[1]s", side.binary)
		}
		if err != nil {
			return err
		}
		binary.Dir, binary.Env = j.Dir, slices.Concat(j.childEnv, side.Env)
		p := &part{}
		j.adopt(i, p, binary)
		functions, err := binary.Benchmarks(ctx)
		if err != nil {
			return fmt.Errorf("%s does not start: %w\nrun tare from its package's folder, with any -args that it needs", j.describe(i), err)
		}
		s.importPath = importPath
		j.setPart(s, i, p, functions)
	}
	return nil
}
