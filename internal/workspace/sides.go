package workspace

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/text/phrase"
)

// chooseSides works out the sides from the options, and titles the run.
func (w *Workspace) chooseSides(ctx context.Context) (err error) {
	revisions := slices.DeleteFunc(append([]string{w.Base}, w.Heads...), func(s string) bool { return s == "" })
	oneSource := len(w.Rivals) > 0 || len(w.BaseFlags)+len(w.HeadFlags)+len(w.BaseEnv)+len(w.HeadEnv) > 0
	binaries := slices.DeleteFunc(slices.Clone(revisions), func(name string) bool { return !w.namesBinary(ctx, name) })
	switch {
	case w.Kind == Services && len(binaries) > 0:
		return errors.New("a service is built from source; name revisions, not binaries")
	case w.Single:
		err = w.singleSide(ctx)
	case len(w.Commands) > 1 && (len(revisions) > 0 || oneSource):
		return errors.New("several -exec commands are compared with each other; to compare revisions or environments, give one")
	case len(w.Commands) > 1:
		for _, line := range w.Commands {
			w.Sides = append(w.Sides, &Side{Side: result.Side{Label: line.Text}})
		}
	case slices.ContainsFunc(w.Patterns, IsBinary):
		if len(revisions) > 0 {
			return errors.New("test binaries cannot be compared with revisions; leave out -base and -head")
		}
		err = w.binarySides(w.Patterns)
	case w.Base != "" && len(w.Heads) > 0 && len(binaries) == len(revisions):
		err = w.binarySides(revisions)
	case len(w.Rivals) > 0 && (w.Base != "" || len(w.Heads) > 1):
		return errors.New("-vs compares benchmarks within one revision; leave out -base, and give -head at most once")
	case oneSource && w.Base == "" && len(w.Heads) <= 1:
		var source Side
		source, err = w.oneSource(ctx)
		w.repeat(source)
	default:
		err = w.revisionSides(ctx)
	}
	if err != nil {
		return err
	}

	for i, s := range w.Sides {
		s.index, s.Pattern = i, w.Bench
		s.Flags, s.Env = w.HeadFlags, w.HeadEnv
		switch {
		case w.Single:
		case i == 0:
			s.role, s.Flags, s.Env = "base", w.BaseFlags, w.BaseEnv
		default:
			s.role = "head"
		}
		if len(w.Rivals) > 0 {
			s.Pattern, s.Label = w.Rivals[i], w.Rivals[i].Text
		}
		if s.Label == "" {
			s.Label = cmp.Or(strings.Join(slices.Concat(s.Env, s.Flags), " "), "the default build")
		}
		if s.commit != nil {
			s.Commit, s.Subject = s.commit.Hash, s.commit.Subject
		}
		if s.prebuilt == "" {
			s.Flags = withTags(slices.Concat(w.Flags, s.Flags), w.Tags)
		}
	}
	w.Run.Rivals = len(w.Rivals) > 0
	switch {
	case w.Single:
		w.Run.Title = w.Sides[0].String()
	case w.Run.Title == "":
		w.title(w.Sides[0].String())
	}
	w.vary()
	return w.chooseGraftSide(ctx)
}

// singleSide makes the one side of a run that compares nothing.
func (w *Workspace) singleSide(ctx context.Context) error {
	binaries := slices.ContainsFunc(w.Patterns, IsBinary)
	switch {
	case slices.ContainsFunc(w.Patterns, isGoFile):
		return errGoFiles
	case len(w.Heads) > 1 || binaries && len(w.Patterns)+len(w.Heads) > 1:
		return errors.New("this takes one revision or one test binary; tare ab compares several")
	case binaries:
		return w.binarySides(w.Patterns)
	}
	s, err := w.oneSource(ctx)
	w.Sides = []*Side{&s}
	switch {
	case len(w.Heads) > 0:
		s.Label = w.Heads[0]
	case s.Commit == "":
		s.Label = filepath.Base(w.Dir)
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
		name, value, joined := strings.Cut(flags[i], "=")
		switch {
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
func (w *Workspace) title(base string) {
	var heads []string
	for _, s := range w.Sides[1:] {
		heads = append(heads, s.String())
	}
	w.Run.Title = strings.Join(heads, " and ") + " against " + base
}

// String names a side for a reader.
func (s *Side) String() string {
	if s.commit == nil || strings.HasPrefix(s.commit.Hash, s.Label) {
		return s.Label
	}
	return fmt.Sprintf("%s (%.7s)", s.Label, s.commit.Hash)
}

// IsBinary reports whether an argument names a test binary, not packages or a revision.
func IsBinary(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return strings.HasSuffix(path, ".test")
	case !info.Mode().IsRegular():
		return false
	case filepath.Base(path) != path || filepath.Ext(path) != "":
		return true
	}
	// The go command leaves a program under the name of its package.
	built, err := buildinfo.ReadFile(path)
	return err != nil || strings.HasSuffix(built.Path, ".test")
}

// namesBinary reports whether a side is named by a file. A revision of the same name comes first, as ./name is none.
func (w *Workspace) namesBinary(ctx context.Context, name string) bool {
	if !IsBinary(name) {
		return false
	}
	repo, err := git.Open(ctx, w.Dir)
	if err == nil {
		_, err = repo.Resolve(ctx, name)
	}
	return err != nil
}

var errGoFiles = errors.New("single Go files cannot be measured; name their package, such as . or ./codec")

// isGoFile reports whether a word names one, and not a package such as nats.go.
func isGoFile(path string) bool { return filepath.Ext(path) == ".go" && IsBinary(path) }

func (w *Workspace) binarySides(paths []string) error {
	switch {
	case slices.ContainsFunc(paths, isGoFile):
		return errGoFiles
	case len(w.Flags)+len(w.BaseFlags)+len(w.HeadFlags) > 0:
		return errors.New("build flags do not apply to prebuilt test binaries; give them to go test -c")
	case w.Single:
	case len(paths) == 1 && len(w.Rivals)+len(w.BaseEnv)+len(w.HeadEnv) > 0:
		w.repeat(Side{prebuilt: paths[0]})
		return nil
	case len(paths) == 1:
		return fmt.Errorf("%s has nothing to be compared with; name two test binaries, base first", paths[0])
	case len(w.Rivals) > 0:
		return errors.New("-vs compares benchmarks within one binary; name only one")
	}
	for _, path := range paths {
		w.Sides = append(w.Sides, &Side{Side: result.Side{Label: path}, prebuilt: path})
	}
	return nil
}

// repeat makes sides that differ only in settings or in benchmarks.
func (w *Workspace) repeat(s Side) {
	for range max(len(w.Rivals), 2) {
		w.Sides = append(w.Sides, new(s))
	}
}

// oneSource returns the side of the revision that was named. Without one, it is
// the source where it lies, which needs no repository and, without -prepare, no copy.
func (w *Workspace) oneSource(ctx context.Context) (source Side, err error) {
	repo, err := git.Open(ctx, w.Dir)
	w.repo = repo
	switch {
	case len(w.Heads) > 0:
		if err != nil {
			return source, err
		}
		commit, err := repo.Resolve(ctx, w.Heads[0])
		return Side{repo: repo, commit: &commit}, err
	case err != nil && w.Prepare != "":
		return source, fmt.Errorf("-prepare runs in a copy of a repository: %w", err)
	case err == nil:
		// This is only for the record.
		if commit, err := repo.Resolve(ctx, "HEAD"); err == nil {
			source.Commit, source.Subject = commit.Hash, commit.Subject
			edits, _ := w.findEdits(ctx, repo)
			source.Dirty, source.Edits = edits.any, edits.digest
		}
		if w.Prepare != "" {
			source.repo = repo
		}
	}
	return source, nil
}

func (w *Workspace) revisionSides(ctx context.Context) error {
	repo, err := git.Open(ctx, w.Dir)
	w.repo = repo
	if errors.Is(err, git.ErrNoRepository) {
		return fmt.Errorf("%w\nwithout a repository, compare builds (-head-flags, -head-env), benchmarks (-vs) or test binaries", err)
	}
	if err != nil {
		return err
	}
	revision := func(name string) (*Side, error) {
		commit, err := repo.Resolve(ctx, name)
		return &Side{Side: result.Side{Label: name}, repo: repo, commit: &commit}, err
	}

	names := w.Heads
	if len(names) == 0 {
		names = []string{"HEAD"}
	}
	w.Sides = make([]*Side, 1+len(names))
	for i, name := range names {
		if w.Sides[1+i], err = revision(name); err != nil {
			return err
		}
	}
	head := w.Sides[1]
	var edits worktreeEdits
	if len(w.Heads) == 0 {
		if edits, err = w.findEdits(ctx, repo); err != nil {
			return err
		}
	}
	if edits.any {
		record := result.Side{Label: "the working tree", Commit: head.commit.Hash, Dirty: true, Edits: edits.digest}
		w.Sides[0], w.Sides[1] = head, &Side{Side: record, repo: repo}
	}
	if w.Base != "" {
		w.Sides[0], err = revision(w.Base)
		return err
	}
	if edits.any && len(edits.onlyStrays) == 0 {
		return nil
	}

	// A tree whose only edits are stray files gets the base of a clean one, so that HEAD is
	// not compared with itself, unless that is the only base there is.
	base, why, err := repo.Parentage(ctx, *head.commit)
	switch {
	case err != nil && edits.any:
		return nil
	case err != nil:
		return err
	case edits.any:
		w.Run.Remarks = append(w.Run.Remarks, fmt.Sprintf(
			"The working tree is HEAD but for untracked files that no build uses: %s. To judge those alone, give -base HEAD.",
			phrase.Some(edits.onlyStrays)))
	}
	w.Sides[0] = &Side{Side: result.Side{Label: why}, repo: repo, commit: &base}
	w.title("its " + w.Sides[0].String())
	return nil
}
