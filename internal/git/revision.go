package git

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tare/tare/internal/text/near"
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

// has reports whether rev names a commit that is present.
func (r *Repo) has(ctx context.Context, rev string) (bool, error) {
	hash, err := r.git().lineIfAny(ctx, "rev-parse", "--verify", "--quiet", rev+"^{commit}")
	return hash != "", err
}

// unresolved explains why git could not resolve rev.
func (r *Repo) unresolved(ctx context.Context, rev string, cause *exitError) error {
	name := rev // without any "~2", "^" or "@{1}"
	if i := strings.IndexAny(rev, "~^@"); i >= 0 {
		name = rev[:i]
	}
	born, err := r.has(ctx, "HEAD")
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
	case !born && (refs == "" || name == "HEAD" || name == ""):
		return fmt.Errorf("cannot find %q: there are no commits yet; "+
			"commit the code to compare with (`git add -A && git commit`)", rev)
	case said(cause, "is ambiguous"):
		return fmt.Errorf("revision %q is ambiguous; give more digits of the hash", rev)
	case strings.Contains(rev, "..") && !strings.Contains(rev, ":"):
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
	distance := func(ref string) int { return min(near.Distance(name, ref), near.Distance(name, path.Base(ref))) }
	limit := min(2, len(name)/2)
	names := slices.DeleteFunc(slices.Clone(refs), func(ref string) bool { return distance(ref) > limit })
	slices.SortStableFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	return names[:min(3, len(names))]
}
