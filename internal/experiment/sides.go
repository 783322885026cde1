package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/workspace/checkout"
	"github.com/tare/tare/internal/workspace/graft"
)

// A side is one of the things compared: some source, or a binary, and a way to
// build and run it.
type side struct {
	result.Side
	pattern benchname.Pattern

	binary string      // a prebuilt test binary, or else
	repo   *git.Repo   // the repository to copy the source from, or nil to build in place
	commit *git.Commit // nil for the working tree

	root, dir  string            // the copy's top folder, and its working directory
	tree       checkout.Tree     // its lists hold only what the side could not make its own
	trouble    string            // what went wrong with its generators
	dropped    []string          // the user's ignored sources that it does not compile with
	testdata   []string          // the folders whose testdata has been grafted
	editedData *[]string         // the data outside testdata in which it differs from the last head, once known
	helpers    graft.Replacement // head's helper packages, while they lie over the side's own
}

// chooseSides works out the sides from the options, and titles the run.
func (j *job) chooseSides(ctx context.Context) (err error) {
	revisions := slices.DeleteFunc(append([]string{j.Base}, j.Heads...), func(s string) bool { return s == "" })
	oneSource := len(j.Rivals) > 0 || len(j.BaseFlags)+len(j.HeadFlags)+len(j.BaseEnv)+len(j.HeadEnv) > 0
	switch {
	case j.Single:
		err = j.singleSide(ctx)
	case len(j.Commands) > 1 && (len(revisions) > 0 || oneSource):
		return errors.New("several -exec commands are compared with each other; to compare revisions or environments, give one")
	case len(j.Commands) > 1:
		for _, line := range j.Commands {
			j.sides = append(j.sides, &side{Side: result.Side{Label: line.Text}})
		}
	case slices.ContainsFunc(j.Targets, IsBinary):
		if len(revisions) > 0 {
			return errors.New("test binaries cannot be compared with revisions; leave out -base and -head")
		}
		err = j.binarySides(j.Targets)
	case j.Base != "" && len(j.Heads) > 0 && !slices.ContainsFunc(revisions, func(s string) bool { return !IsBinary(s) }):
		err = j.binarySides(revisions)
	case len(j.Rivals) > 0 && (j.Base != "" || len(j.Heads) > 1):
		return errors.New("-vs compares benchmarks within one revision; leave out -base, and give -head at most once")
	case oneSource && j.Base == "" && len(j.Heads) <= 1:
		err = j.oneSourceSides(ctx)
	default:
		err = j.revisionSides(ctx)
	}
	if err != nil {
		return err
	}

	for i, s := range j.sides {
		s.pattern, s.Flags, s.Env = j.Bench, j.HeadFlags, j.HeadEnv
		if j.isBase(i) {
			s.Flags, s.Env = j.BaseFlags, j.BaseEnv
		}
		if len(j.Rivals) > 0 {
			s.pattern, s.Label = j.Rivals[i], j.Rivals[i].Text
		}
		if s.Label == "" {
			s.Label = cmp.Or(strings.Join(slices.Concat(s.Env, s.Flags), " "), "the default build")
		}
		if s.commit != nil {
			s.Commit, s.Subject = s.commit.Hash, s.commit.Subject
		}
		if s.binary == "" {
			s.Flags = withTags(s.Flags, j.Tags)
		}
	}
	switch {
	case j.Single:
		j.run.Title = j.sides[0].String()
	case j.run.Title == "":
		j.title(j.sides[0].String())
	}
	return j.addDonor(ctx)
}

// isBase reports whether the i'th side is one that others are compared with.
func (j *job) isBase(i int) bool { return i == 0 && !j.Single }

// singleSide makes the one side of a run that compares nothing.
func (j *job) singleSide(ctx context.Context) error {
	switch binaries := slices.ContainsFunc(j.Targets, IsBinary); {
	case len(j.Heads) > 1 || binaries && len(j.Targets)+len(j.Heads) > 1:
		return errors.New("this takes one revision or one test binary; tare ab compares several")
	case binaries:
		return j.binarySides(j.Targets)
	}
	s, err := j.oneSource(ctx)
	j.sides = []*side{&s}
	switch {
	case len(j.Heads) > 0:
		s.Label = j.Heads[0]
	case s.Commit == "":
		s.Label = filepath.Base(j.Dir)
	case s.Dirty:
		s.Label = fmt.Sprintf("the working tree, edited since %.7s", s.Commit)
	default:
		s.Label = fmt.Sprintf("HEAD (%.7s)", s.Commit)
	}
	return err
}

// withTags adds the tags of every side to one side's flags. Of several -tags
// flags the go command heeds only the last, so the lists are joined.
func withTags(flags []string, tags string) []string {
	if tags == "" {
		return flags
	}
	var rest []string
	var own string
	for i := 0; i < len(flags); i++ {
		switch name, value, joined := strings.Cut(flags[i], "="); {
		case name != "-tags" && name != "--tags":
			rest = append(rest, flags[i])
		case joined:
			own = value
		case i+1 < len(flags):
			i++
			own = flags[i]
		}
	}
	all := strings.FieldsFunc(tags+","+own, func(r rune) bool { return r == ',' || r == ' ' })
	return append(rest, "-tags="+strings.Join(all, ","))
}

// title names the run by its heads and the given words for its base.
func (j *job) title(base string) {
	var heads []string
	for _, s := range j.sides[1:] {
		heads = append(heads, s.String())
	}
	j.run.Title = strings.Join(heads, " and ") + " against " + base
}

// String names a side for a reader.
func (s *side) String() string {
	if s.commit == nil || strings.HasPrefix(s.commit.Hash, s.Label) {
		return s.Label
	}
	return fmt.Sprintf("%s (%.7s)", s.Label, s.commit.Hash)
}

// describe names the i'th side by its role as well.
func (j *job) describe(i int) string {
	if j.Single {
		return j.sides[i].String()
	}
	if i == 0 {
		return "base, " + j.sides[i].String() + ","
	}
	return "head, " + j.sides[i].String() + ","
}

// IsBinary reports whether an argument names a test binary, not packages or a revision.
func IsBinary(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() || strings.HasSuffix(path, ".test") && err != nil
}

func (j *job) binarySides(paths []string) error {
	switch {
	case slices.ContainsFunc(paths, func(path string) bool { return filepath.Ext(path) == ".go" }):
		return errors.New("single Go files cannot be compared; name their package, such as . or ./codec")
	case len(j.BaseFlags)+len(j.HeadFlags) > 0:
		return errors.New("build flags do not apply to prebuilt test binaries; give them to go test -c")
	case j.Single:
	case len(paths) == 1 && len(j.Rivals)+len(j.BaseEnv)+len(j.HeadEnv) > 0:
		for range max(len(j.Rivals), 2) {
			j.sides = append(j.sides, &side{binary: paths[0]})
		}
		return nil
	case len(paths) == 1:
		return fmt.Errorf("%s has nothing to be compared with; name two test binaries, base first", paths[0])
	case len(j.Rivals) > 0:
		return errors.New("-vs compares benchmarks within one binary; name only one")
	}
	for _, path := range paths {
		j.sides = append(j.sides, &side{Side: result.Side{Label: path}, binary: path})
	}
	return nil
}

// oneSourceSides makes sides that differ only in settings or in benchmarks.
func (j *job) oneSourceSides(ctx context.Context) error {
	source, err := j.oneSource(ctx)
	for range max(len(j.Rivals), 2) {
		s := source
		j.sides = append(j.sides, &s)
	}
	return err
}

// oneSource returns the side of the revision that was named. Without one, it is
// the source where it lies, which needs no repository and, without -prepare, no copy.
func (j *job) oneSource(ctx context.Context) (source side, err error) {
	repo, err := git.Open(ctx, j.Dir)
	switch {
	case len(j.Heads) > 0:
		if err != nil {
			return source, err
		}
		commit, err := repo.Resolve(ctx, j.Heads[0])
		return side{repo: repo, commit: &commit}, err
	case err != nil && j.Prepare != "":
		return source, fmt.Errorf("-prepare runs in a copy of a repository: %w", err)
	case err == nil:
		// This is only for the record.
		if commit, err := repo.Resolve(ctx, "HEAD"); err == nil {
			source.Commit, source.Subject = commit.Hash, commit.Subject
			edits, _ := j.findEdits(ctx, repo)
			source.Dirty, source.Edits = edits.any, edits.digest
		}
		if j.Prepare != "" {
			source.repo = repo
		}
	}
	return source, nil
}

func (j *job) revisionSides(ctx context.Context) error {
	repo, err := git.Open(ctx, j.Dir)
	if errors.Is(err, git.ErrNoRepository) {
		return fmt.Errorf("%w\nwithout a repository, compare builds (-head-flags, -head-env), benchmarks (-vs) or test binaries", err)
	}
	if err != nil {
		return err
	}
	revision := func(name string) (*side, error) {
		commit, err := repo.Resolve(ctx, name)
		return &side{Side: result.Side{Label: name}, repo: repo, commit: &commit}, err
	}

	names := j.Heads
	if len(names) == 0 {
		names = []string{"HEAD"}
	}
	j.sides = make([]*side, 1+len(names))
	for i, name := range names {
		if j.sides[1+i], err = revision(name); err != nil {
			return err
		}
	}
	head := j.sides[1]
	if len(j.Heads) == 0 {
		edits, err := j.findEdits(ctx, repo)
		if err != nil {
			return err
		}
		if edits.any {
			record := result.Side{Label: "the working tree", Commit: head.commit.Hash, Dirty: true, Edits: edits.digest}
			j.sides[0], j.sides[1] = head, &side{Side: record, repo: repo}
		}
		if len(edits.onlyStrays) > 0 && j.Base == "" {
			j.lookPastStrays(ctx, edits.onlyStrays)
		}
	}

	switch {
	case j.Base != "":
		j.sides[0], err = revision(j.Base)
	case j.sides[0] == nil:
		base, why, err := repo.Parentage(ctx, *head.commit)
		if err != nil {
			return err
		}
		j.sides[0] = &side{Side: result.Side{Label: why}, repo: repo, commit: &base}
		j.title("its " + j.sides[0].String())
	}
	return err
}
