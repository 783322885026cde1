package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tare/tare/internal/text/phrase"
)

// A Commit is a full hash and the subject line of its message.
type Commit struct{ Hash, Subject string }

// Resolve returns the commit that rev names. It takes every form that
// gitrevisions(7) has for a single commit, and peels annotated tags.
func (r *Repo) Resolve(ctx context.Context, rev string) (Commit, error) {
	if rev == "" || rev[0] == '-' || rev[0] == '^' {
		return Commit{}, fmt.Errorf("%q is not a revision; give a branch, a tag or a commit hash", rev)
	}
	// Peel in a second step: a suffix would change the meaning of ":/text".
	object, err := r.git().line(ctx, "rev-parse", "--verify", rev)
	var out string
	if err == nil {
		out, err = r.git().line(ctx, "rev-list", "--max-count=1", "--encoding=UTF-8", "--format=%s", object+"^{commit}", "--")
		if said(err, "expected commit type") {
			return Commit{}, fmt.Errorf("%q is a file or a folder, not a commit; give a branch, a tag or a commit hash", rev)
		}
	}
	exit, failed := errors.AsType[*exitError](err)
	if failed {
		return Commit{}, r.unresolved(ctx, rev, exit)
	}
	if err != nil {
		return Commit{}, err
	}
	hash, subject, _ := strings.Cut(strings.TrimPrefix(out, "commit "), "\n")
	return Commit{Hash: hash, Subject: subject}, nil
}

// find returns the hash of the commit that rev names, or "" if none is present.
func (r *Repo) find(ctx context.Context, rev string) (string, error) {
	return r.git().lineIfAny(ctx, "rev-parse", "--verify", "--quiet", rev+"^{commit}")
}

// unresolved explains why git could not resolve rev.
func (r *Repo) unresolved(ctx context.Context, rev string, cause *exitError) error {
	name := rev // without any "~2", "^" or "@{1}"
	if i := strings.IndexAny(rev, "~^@"); i >= 0 {
		name = rev[:i]
	}
	head, err := r.find(ctx, "HEAD")
	if err != nil {
		return err
	}
	refs, err := r.git().output(ctx, "for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return err
	}
	cut, err := r.shallowEnds(ctx)
	if err != nil {
		return err
	}
	switch {
	case head == "" && (refs == "" || name == "HEAD" || name == ""):
		return fmt.Errorf("cannot find %q: there are no commits yet; "+
			"commit the code to compare with (`git add -A && git commit`)", rev)
	case said(cause, "is ambiguous"):
		return fmt.Errorf("revision %q is ambiguous; give more digits of the hash", rev)
	case IsRange(rev):
		return fmt.Errorf("%q is a range; give its ends as two revisions", rev)
	}

	msg := fmt.Sprintf("unknown revision %q", rev)
	if !said(cause, "Needed a single revision") && !said(cause, "bad revision") {
		first, _, _ := strings.Cut(cause.stderr, "\n")
		msg += ": " + strings.TrimPrefix(first, "fatal: ")
	}
	if names := nearNames(name, strings.Fields(refs)); len(names) > 0 {
		msg += " (did you mean " + strings.Join(names, " or ") + "?)"
	}
	if len(cut) > 0 {
		return fmt.Errorf("%s; this is a shallow clone, which may lack it: "+
			"run `git fetch --unshallow` or `git fetch --deepen=N`, and fetch any other branch by name", msg)
	}
	return fmt.Errorf("%s; see `git log --oneline --all` for what is here, or run `git fetch`", msg)
}

// nearNames returns up to three of refs that name may be a slip for, nearest
// first. It returns none if name is itself among them.
func nearNames(name string, refs []string) []string {
	if name == "" || name == "HEAD" || slices.Contains(refs, name) {
		return nil
	}
	// Either may be a repository's default branch.
	other := strings.NewReplacer("master", "main", "main", "master").Replace(name)
	distance := func(ref string) int {
		if ref == other || path.Base(ref) == other {
			return 0
		}
		return min(phrase.Distance(name, ref), phrase.Distance(name, path.Base(ref)))
	}
	limit := min(2, len(name)/2)
	names := slices.DeleteFunc(slices.Clone(refs), func(ref string) bool { return distance(ref) > limit })
	slices.SortStableFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	return names[:min(3, len(names))]
}

// Parentage picks what a committed head is compared with: its merge base with
// the default branch, or, when that is head itself or there is none, its first
// parent. why is a short phrase such as "merge base with origin/main" or
// "parent".
//
// It fails, and does not guess, if a shallow clone hides the answer.
func (r *Repo) Parentage(ctx context.Context, head Commit) (base Commit, why string, err error) {
	branch, err := r.defaultBranch(ctx)
	if err != nil {
		return Commit{}, "", err
	}
	cut, err := r.shallowEnds(ctx)
	if err != nil {
		return Commit{}, "", err
	}
	if branch != "" {
		base, err := r.mergeBase(ctx, head, branch, len(cut) > 0)
		if err != nil {
			return Commit{}, "", err
		}
		if base.Hash != "" && base.Hash != head.Hash {
			return base, "merge base with " + shortName(branch), nil
		}
	}
	if base, err = r.parent(ctx, head); err != nil {
		return Commit{}, "", err
	}
	if branch == "" && len(cut) > 0 {
		return base, "parent, as this shallow clone has no default branch", nil
	}
	return base, "parent", nil
}

// defaultBranch returns the full name of the default branch, or "" if there is
// none. A remote's branch is preferred, since a local copy is often behind.
func (r *Repo) defaultBranch(ctx context.Context) (string, error) {
	out, err := r.git().output(ctx, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
	if err != nil {
		return "", err
	}
	target := make(map[string]string)
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) > 0 {
			target[f[0]] = f[len(f)-1]
		}
	}
	remotes, err := r.git().output(ctx, "remote")
	if err != nil {
		return "", err
	}
	configured, err := r.git().line(ctx, "config", "--default=main", "init.defaultBranch")
	if err != nil {
		return "", err
	}

	prefixes := []string{"refs/remotes/origin/", "refs/remotes/upstream/"}
	if names := strings.Fields(remotes); len(names) == 1 {
		prefixes = append(prefixes, "refs/remotes/"+names[0]+"/")
	}
	for _, prefix := range append(prefixes, "refs/heads/") {
		for _, name := range []string{"HEAD", "main", "master", configured, "trunk"} {
			if ref, ok := target[prefix+name]; ok {
				return ref, nil
			}
		}
	}
	return "", nil
}

func shortName(ref string) string {
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/")
}

// mergeBase returns the merge base of head and branch, which has no Hash if
// they are unrelated.
func (r *Repo) mergeBase(ctx context.Context, head Commit, branch string, shallow bool) (Commit, error) {
	fork, _, err := r.Fork(ctx, head.Hash, branch)
	if err != nil || !shallow || fork.Hash == head.Hash {
		return fork, err
	}
	// Where either side's own history is cut short, what is missing may lead
	// to a nearer common ancestor than any that git can see.
	_, whole, err := r.commits(ctx, head.Hash+"..."+branch)
	if err == nil && !whole {
		return Commit{}, fmt.Errorf("%w the history to find the merge base of %.12s and %s; "+
			"run `git fetch --unshallow` or `git fetch --deepen=N`, or name a base revision", ErrShallow, head.Hash, shortName(branch))
	}
	return fork, err
}

// parent returns the first parent of c.
func (r *Repo) parent(ctx context.Context, c Commit) (Commit, error) {
	p, err := r.header(ctx, c)
	if err != nil {
		return Commit{}, err
	}
	if len(p.Parents) == 0 {
		return Commit{}, fmt.Errorf("%.12s is the first commit and has no parent to compare with; "+
			"edit the code, make another commit, or name a base revision", c.Hash)
	}
	present, err := r.find(ctx, p.Parents[0])
	if err != nil {
		return Commit{}, err
	}
	if present == "" {
		return Commit{}, fmt.Errorf("%w the parent of %.12s; run `git fetch --deepen=1` or `git fetch --unshallow`",
			ErrShallow, c.Hash)
	}
	return r.Resolve(ctx, p.Parents[0])
}

// ErrShallow marks a question that a shallow clone hides the answer to. It begins the sentence that says what is missing.
var ErrShallow = errors.New("this shallow clone lacks")

// shallowEnds returns the commits at which a shallow clone's history stops.
// A full clone has none.
func (r *Repo) shallowEnds(ctx context.Context) ([]string, error) {
	path, err := r.gitPath(ctx, "shallow")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(data)), err
}
