// Package why is the workflow of tare why. It profiles the sides of a comparison
// and names the lines that account for the difference or, given one revision or
// its profiles, those that account for the cost.
//
// Time is noisy, so it is believed only where something exact backs it: an edit
// on the stack, different machine code, a count of allocations, or a decision of
// the compiler. Without that, a difference has to be very large.
package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace"
)

// Options say what to explain. The zero values of the last group are usable.
type Options struct {
	Environment workspace.Environment
	Sides       workspace.Spec
	Selection   experiment.Selection
	MaxTime     time.Duration // zero for no limit

	Budget   time.Duration // for the CPU profiles of one subject
	Top      int           // the most subjects to explain
	HeapRate int           // bytes between samples of the heap
	SaveIn   string        // the folder for the profiles; empty to keep none
}

// A job is one run of the workflow.
type job struct {
	Options
	workspace *workspace.Workspace
	targets   []*experiment.Target
	report    *Report
	builds    map[[2]string]*build // by the paths of the binaries
	stems     map[string]int       // of the names of saved files, with how often each was wanted
	deadline  time.Time            // zero if there is none
}

// Run builds and profiles the sides. If no sides are named and there is nothing
// to compare with, it explains the source as it stands.
func Run(ctx context.Context, opts Options) (*Report, error) {
	if len(opts.Sides.Heads) > 1 || len(opts.Selection.Rivals) > 2 {
		return nil, errors.New("why explains one head against one base; run it once for each, or rank them first with tare ab")
	}
	j := &job{Options: opts, report: new(Report), builds: make(map[[2]string]*build), stems: make(map[string]int)}
	start := awake.Now()
	if opts.MaxTime > 0 {
		j.deadline = start.Add(opts.MaxTime)
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, opts.MaxTime)
		defer cancel()
	}
	if reason := j.nothingToCompare(ctx); reason != "" {
		j.Sides.Single = true
		j.report.Remarks = append(j.report.Remarks, "There is nothing to compare with, "+reason+", so this is where the time and memory go.")
	}
	if j.Sides.Single {
		j.Budget, j.Top = cmp.Or(j.Budget, 3*time.Second), cmp.Or(j.Top, 10)
	}
	j.Budget, j.Top = cmp.Or(j.Budget, 20*time.Second), cmp.Or(j.Top, 5)

	err := experiment.WithTargets(ctx, j.Environment, j.Sides, j.Selection, func(w *workspace.Workspace, targets []*experiment.Target) error {
		j.workspace, j.targets = w, targets
		return j.explainAll(ctx)
	})
	switch {
	case ctx.Err() != nil && !awake.Expired(ctx):
		return nil, ctx.Err()
	case ctx.Err() != nil && len(j.report.Subjects) == 0:
		return nil, errors.New("time ran out before anything was profiled; allow more with -max-time")
	case ctx.Err() == nil && err != nil:
		return nil, err
	case j.workspace == nil:
		return nil, errors.New("nothing could be built to profile; tare ab says more")
	}
	r, run := j.report, j.workspace.Run
	if j.defaultSides() && !slices.ContainsFunc(j.Selection.Patterns, workspace.IsBinary) && len(r.Findings()) == 0 && !r.Broken {
		r.Remarks = append(r.Remarks, "To see where the time and memory go, add -single.")
	}
	run.Seconds = awake.Since(start).Seconds()
	r.Run, r.Title, r.Compared = run, run.Title, !j.Sides.Single
	r.reproducible = j.reproducible()
	r.Remarks, r.Warnings = slices.Concat(run.Remarks, r.Remarks), slices.Concat(run.Warnings, r.Warnings)
	slices.SortStableFunc(r.Subjects, func(a, b *Subject) int {
		return cmp.Or(min(len(b.Causes), 1)-min(len(a.Causes), 1), cmp.Compare(b.importance, a.importance))
	})
	return r, nil
}

// defaultSides reports whether two sides are wanted, and no flag names them.
func (j *job) defaultSides() bool {
	return !j.Sides.Single && j.Sides.Base == "" && len(j.Sides.Heads)+len(j.Selection.Rivals)+len(j.Sides.BaseFlags)+len(j.Sides.HeadFlags)+len(j.Sides.BaseEnv)+len(j.Sides.HeadEnv) == 0
}

// nothingToCompare says why the default sides do not exist, if they are wanted and do not.
func (j *job) nothingToCompare(ctx context.Context) string {
	if !j.defaultSides() {
		return ""
	}
	if slices.ContainsFunc(j.Selection.Patterns, workspace.IsBinary) {
		if len(j.Selection.Patterns) == 1 {
			return "given one binary"
		}
		return ""
	}
	repo, err := git.Open(ctx, j.Sides.Dir)
	if errors.Is(err, git.ErrNoRepository) {
		return "outside a repository"
	} else if err != nil {
		return ""
	}
	commit, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return "before the first commit"
	}
	if dirty, err := repo.Dirty(ctx, j.Sides.Outputs...); err != nil || dirty {
		return ""
	}
	// A shallow clone has a history, and ab says how to fetch it.
	if _, _, err := repo.Parentage(ctx, commit); err != nil && !errors.Is(err, git.ErrShallow) {
		return "in a clean tree at its first commit"
	}
	return ""
}

func (j *job) explainAll(ctx context.Context) error {
	var inquiries []*inquiry
	var absent []string
	for _, t := range j.targets {
		if slices.Contains(t.Runners, nil) {
			absent = append(absent, j.noteAbsent(t)...)
			continue
		}
		q, err := j.open(ctx, t)
		if err != nil {
			return err
		}
		inquiries = append(inquiries, q)
	}
	if len(absent) > 0 {
		j.warn("not run on every side: "+phrase.Some(absent), "tare why -single explains one revision")
	}
	inquiries, err := j.choose(ctx, inquiries)
	if err != nil {
		return err
	}
	for i, q := range inquiries {
		if err := j.failure(q.target, j.explain(ctx, q)); ctx.Err() != nil {
			j.warn("-max-time left too little time for "+names(inquiries[i:]), "allow more, or narrow the run with -bench")
			return nil
		} else if err != nil {
			return err
		}
	}
	if len(j.report.Subjects) > 0 || j.report.Broken || len(j.report.Remarks) > 0 && len(inquiries) == 0 && len(j.builds) > 0 {
		return nil
	}
	message := "nothing could be profiled"
	for _, w := range j.report.Warnings {
		message += "\n" + w.Message + "; " + w.Remedy
	}
	return errors.New(message)
}

// explain profiles one subject and adds it to the report.
func (j *job) explain(ctx context.Context, q *inquiry) error {
	for _, step := range []func(context.Context) error{q.pilot, q.profileCPU, q.profileHeap, q.profileWaits, q.askCompiler} {
		if err := step(ctx); awake.Expired(ctx) && len(q.samples[head]) > 1 {
			break // with what there is
		} else if err != nil {
			return err
		}
	}
	b := q.target.Benchmark
	s := &Subject{Package: b.Package, Name: b.Name, Procs: b.Procs, PerOp: true}
	q.evidence.explain(s)
	// A program's are about its peak memory, which is not reported here.
	if !q.target.Program {
		for _, w := range b.Warnings {
			j.warn(b.Name+": "+w.Message, w.Remedy)
		}
	}
	j.save(q, s)
	j.report.Subjects = append(j.report.Subjects, s)
	return nil
}

// noteAbsent records a target's failures, and returns its name if it had none.
func (j *job) noteAbsent(t *experiment.Target) []string {
	for side, o := range t.Benchmark.Outcomes {
		if o.State.Broken() {
			last := len(t.Runners) - 1
			_ = j.failure(t, &sideFailure{side + head - last, &o})
			return nil
		}
	}
	return []string{t.Benchmark.Name}
}

// A sideFailure is a target failing on one side.
type sideFailure struct {
	side int
	*result.Outcome
}

// failure turns the failure of a target into a warning, and returns any other error.
func (j *job) failure(t *experiment.Target, err error) error {
	f, ok := errors.AsType[*sideFailure](err)
	if !ok {
		return err
	}
	where := ""
	if !j.Sides.Single {
		where = either(f.side, " in head", " in base")
	}
	j.warn(fmt.Sprintf("%s %s%s: %s", t.Benchmark.Name, f.State, where, f.Reason), "make it run to its end; tare ab and tare run show what it printed")
	j.report.Broken = j.report.Broken || f.side == head && f.State.Broken()
	return nil
}

func (j *job) warn(message, remedy string) { j.report.warn(message, remedy) }

func (r *Report) warn(message, remedy string) {
	r.Warnings = distinct.Append(r.Warnings, result.Diagnostic{Message: message, Remedy: remedy})
}
