// Package backfill measures a range of commits for a history, each together with
// one reference, so that results of different days compare.
package backfill

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/text/secret"
	"github.com/tare/tare/internal/workspace"
)

// Options say what to backfill.
type Options struct {
	Environment workspace.Environment
	Sides       workspace.Spec // how to build a commit; the revisions are backfill's to choose
	Selection   experiment.Selection
	Method      experiment.Method
	MaxTime     time.Duration // for the whole backfill; zero for no limit

	Range     string // A..B, or A for A..HEAD
	Reference string // empty to choose
	Every     int    // measure only every so many commits, if above one

	// Label adds what only the command line knows to each run.
	Label func(*result.Run)

	Secrets *secret.Set // to keep out of the history
}

// A Tally counts the commits of the range, apart from the reference.
type Tally struct {
	Measured, Known, Failed int
	Left                    int // when time ran out
}

type job struct {
	Options
	repo      *git.Repo
	store     *history.History
	key       string
	reference history.Commit
	progress  *progress
}

// progress passes on what the runs say, without repeating it for each commit.
type progress struct {
	to     workspace.Progress
	commit string
	said   map[string]bool
}

func (p *progress) Status(text string) { p.to.Status(p.commit + ": " + text) }

func (p *progress) Say(text string) {
	if !p.said[text] {
		p.said[text] = true
		p.to.Say(text)
	}
}

// Run measures the commits that store lacks. It stores each as soon as it is done, so
// after an interruption the same call carries on.
func Run(ctx context.Context, repo *git.Repo, store *history.History, opts Options) (Tally, error) {
	j := &job{Options: opts, repo: repo, store: store, key: keyOf(repo, opts)}
	j.progress = &progress{to: opts.Environment.Progress, said: make(map[string]bool)}
	hashes, err := j.commits(ctx)
	if err == nil {
		err = j.chooseReference(ctx, hashes)
	}
	if err != nil {
		return Tally{}, err
	}
	hashes = slices.DeleteFunc(hashes, func(hash string) bool { return hash == j.reference.Hash })
	if len(hashes) == 0 {
		return Tally{}, fmt.Errorf("%s has no commit but the reference; give a longer range, such as HEAD~20..HEAD", j.Range)
	}
	missing := slices.DeleteFunc(slices.Clone(hashes), func(hash string) bool { return j.has(hash, false) })
	tally := Tally{Known: len(hashes) - len(missing), Left: len(missing)}
	if len(missing) > 0 {
		j.Environment.Progress.Say(fmt.Sprintf("measuring %s, each with the reference %.7s (%s)",
			phrase.Count(len(missing), "commit"), j.reference.Hash, j.reference.Subject))
	}

	limited := ctx
	if j.MaxTime > 0 {
		var cancel context.CancelFunc
		limited, cancel = awake.WithTimeout(ctx, j.MaxTime)
		defer cancel()
	}
	start := awake.Now()
	for i, hash := range missing {
		j.progress.commit = fmt.Sprintf("%d of %d: %.7s", i+1, len(missing), hash)
		e, err := j.measure(limited, hash)
		if limited.Err() != nil {
			return tally, ctx.Err()
		}
		// A commit that failed is tried again each time, in case the cause has passed.
		if err == nil && (e.Failure == "" || !j.has(hash, true)) {
			_, err = store.Add(e)
		}
		if err != nil {
			return tally, err
		}
		line := j.progress.commit + " " + e.Commit.Subject
		tally.Left--
		if e.Failure == "" {
			tally.Measured++
		} else {
			tally.Failed++
			line += "; passed over: " + e.Failure
		}
		if tally.Left > 0 {
			line += fmt.Sprintf(" (about %s left)", phrase.Roughly(awake.Since(start)/time.Duration(i+1)*time.Duration(tally.Left)))
		}
		j.Environment.Progress.Say(line)
	}
	return tally, nil
}

// keyOf sums up what is measured and how it is built, but not where or for how long.
// It leaves out secrets, which could be guessed from a digest, and may be rotated.
func keyOf(repo *git.Repo, opts Options) string {
	sides, selection, secrets := opts.Sides, opts.Selection, opts.Secrets
	dir, _ := filepath.Rel(repo.Root, sides.Dir) // it lies within
	targets := selection.Patterns
	if len(targets) == 0 {
		targets = []string{"./..."}
	}
	var commands []string
	for _, c := range selection.Commands {
		commands = append(commands, c.Text)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %v %q %q %q %q %q %q %t %t",
		filepath.ToSlash(dir), targets, selection.Bench.Text, selection.CPU, sides.Tags,
		secrets.Words(sides.HeadFlags), secrets.Words(sides.HeadEnv), secrets.Words(selection.Args), secrets.Words(commands),
		selection.Stdin, selection.Kind == workspace.Programs, opts.Method.Plain))
	return fmt.Sprintf("%x", sum[:6])
}

// commits returns the range along first parents, oldest first. That includes its
// start, without which the change in the first commit after it would not show.
func (j *job) commits(ctx context.Context) ([]string, error) {
	from, to, _ := strings.Cut(j.Range, "..")
	if from == "" || strings.HasPrefix(to, ".") {
		return nil, fmt.Errorf("%q is not a range; write one such as v1.0..main, or HEAD~20 for HEAD~20..HEAD", j.Range)
	}
	first, err := j.repo.Resolve(ctx, from)
	if err != nil {
		return nil, err
	}
	last, err := j.repo.Resolve(ctx, cmp.Or(to, "HEAD"))
	if err != nil {
		return nil, err
	}
	hashes, whole, err := j.repo.Mainline(ctx, first.Hash, last.Hash)
	switch {
	case err != nil:
		return nil, err
	case !whole:
		return nil, fmt.Errorf("this shallow clone lacks some commits of %s; run `git fetch --unshallow`", j.Range)
	case len(hashes) == 0 && first != last:
		return nil, fmt.Errorf("%s has no commits; put the older revision first", j.Range)
	}
	hashes = slices.Insert(hashes, 0, first.Hash)
	var chosen []string
	for i, hash := range hashes {
		if i%max(j.Every, 1) == 0 || i == len(hashes)-1 {
			chosen = append(chosen, hash)
		}
	}
	return chosen, nil
}

// chooseReference keeps to the one that an earlier backfill of these commits had, so
// that it can be carried on though HEAD has moved. Otherwise it takes the newest
// commit, whose benchmarks are the most complete.
func (j *job) chooseReference(ctx context.Context, hashes []string) (err error) {
	if j.Reference != "" {
		j.reference, err = history.Describe(ctx, j.repo, j.Reference)
		return err
	}
	for _, e := range slices.Backward(j.store.Entries) {
		if e.Backfill != j.key || e.Reference == nil || e.Failure != "" {
			continue
		}
		if !slices.Contains(hashes, e.Commit.Hash) && !slices.Contains(hashes, e.Reference.Hash) {
			continue
		}
		if j.reference, err = history.Describe(ctx, j.repo, e.Reference.Hash); err == nil {
			return nil
		}
		break // it was rebased away
	}
	j.reference, err = history.Describe(ctx, j.repo, hashes[len(hashes)-1])
	return err
}

// has reports whether the store holds this backfill's result of a commit, or its failure.
func (j *job) has(hash string, failed bool) bool {
	return slices.ContainsFunc(j.store.Entries, func(e *history.Entry) bool {
		return e.Commit.Hash == hash && e.Backfill == j.key && e.Reference != nil &&
			e.Reference.Hash == j.reference.Hash && (e.Failure != "") == failed
	})
}

// The sides of each run. The commit is the base, since it is most often the older.
const commitSide, referenceSide = 0, 1

// measure runs the reference's benchmarks on a commit and on the reference. If the
// commit is at fault, it returns an entry that says so.
func (j *job) measure(ctx context.Context, hash string) (*history.Entry, error) {
	env, sides := j.Environment, j.Sides
	env.Progress = j.progress
	sides.Base, sides.Heads, sides.GraftFrom = hash, []string{j.reference.Hash}, j.reference.Hash
	run, err := experiment.Run(ctx, env, experiment.Plan{Sides: sides, Selection: j.Selection, Method: j.Method})
	switch unbuilt, ok := errors.AsType[*workspace.BuildError](err); {
	case ok && unbuilt.Side == commitSide:
		return j.failure(ctx, hash, "it does not build: "+complaint(unbuilt))
	case ok:
		return nil, fmt.Errorf("the reference, %.7s, does not build; name another with -reference, or leave the package out: %s",
			j.reference.Hash, complaint(unbuilt))
	case err != nil:
		return nil, fmt.Errorf("measure %.7s: %w", hash, err)
	}
	j.Label(run)
	run.Hide(j.Secrets)
	for _, w := range run.Warnings {
		j.progress.Say("warning: " + w.Message + "; " + w.Remedy)
	}
	if e := history.EntryOf(ctx, j.repo, run, commitSide, referenceSide); len(e.Readings) > 0 {
		e.Backfill = j.key
		return e, nil
	}
	for _, b := range run.Benchmarks {
		if o := b.Outcomes[commitSide]; o.State != result.Runs && o.State != result.Absent {
			return j.failure(ctx, hash, fmt.Sprintf("%s %s: %s", b.Name, o.State, o.Reason))
		}
	}
	return j.failure(ctx, hash, "none of the benchmarks ran")
}

func (j *job) failure(ctx context.Context, hash, why string) (*history.Entry, error) {
	why = j.Secrets.Output(why)
	commit, err := history.Describe(ctx, j.repo, hash)
	return &history.Entry{Started: time.Now().UTC(), Commit: commit, Reference: &j.reference, Backfill: j.key, Failure: why}, err
}

// complaint returns the first thing that the go command had to say.
func complaint(err *workspace.BuildError) (first string) {
	for line := range strings.Lines(err.Output) {
		first = strings.TrimSpace(line)
		if !strings.HasPrefix(first, "#") {
			break
		}
	}
	return first
}
