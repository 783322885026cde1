package backfill

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/history"
	"github.com/tare/tare/internal/workspace"
)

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
