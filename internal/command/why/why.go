// Package why is tare why: it names the lines behind a change, or behind a cost.
package why

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment/prove"
	"github.com/tare/tare/internal/experiment/why"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/explanation"
	"github.com/tare/tare/internal/result"
)

// Command returns tare why.
func Command() command.Command {
	return command.Command{
		Name:    "why",
		Usage:   "[flags] [packages | profiles | URL] [-args ...]",
		Summary: "name the lines behind a change, or behind a cost",
		Help: `Why profiles the sides of tare ab, compares them per operation with set-up left
out, and asks the compiler what it decided differently. It gives a short ranked
list of causes, each with its line, its share of the change and a remedy.

With -prove it also takes back each edited declaration in turn, and measures what
that edit did, with an interval and a verdict.

With -single, or where there is nothing to compare with, it says where one
revision's time and memory go: start there, before you have edited anything. It
reads pprof files and servers in the same way.

It exits 0 when done, whatever it found, 1 if a benchmark fails in head, and 2
if it could not profile.

Examples:

  tare why -bench Encode ./codec             your edits against HEAD
  tare why -base v1.4.0 -head main           whichever benchmarks changed
  tare why -prove -bench Encode              and which edit did it, by experiment
  tare why -asm -bench Encode                and how the instructions differ
  tare why -bench Concat -vs Builder         rival implementations
  tare why -single -bench Encode             one revision
  tare why -single -main . -args book.txt    a whole program
  tare why cpu.pprof mem.pprof               saved profiles of one program
  tare why old.pprof new.pprof               two of one kind, compared
  tare why http://localhost:6060             a running server
  tare report -format html -o why.html       the same run again, with flame graphs
`,
		Declare:  declare,
		Defaults: command.PlanDefaults,
	}
}

type options struct {
	command.PlanFlags
	own   why.Options
	ops   []float64
	rows  report.Options
	prove bool

	profiles string // the folder that the user named
}

func declare(flags *command.Flags) command.Action {
	w := new(options)
	w.DeclareSides(flags, "the `revision` to explain")
	w.DeclareBenchmarks(flags)
	w.UseWorktree()
	w.DeclareAll(flags)
	w.DeclareRivals(flags)
	w.DeclarePrograms(flags)
	flags.Lookup("vs").Usage = "a rival `benchmark` of the one that -bench names"
	flags.BoolVar(&w.Sides.Single, "single", false, "explain one revision: the working tree, or else -head")
	flags.Func("time", "the budget, a `duration`, for the CPU profiles of one benchmark (default 20s; 3s with -single or -prove; 10s for a server)",
		command.DurationTo(&w.own.Budget))
	w.DeclareMaxTime(flags)
	flags.Func("top", "explain at most `n` benchmarks, those that changed most (default 5; 10 with -single)", command.CountTo(&w.own.Top))
	flags.Func("memprofilerate", "sample the heap once in `n` bytes (default every allocation, where that is affordable)",
		command.CountTo(&w.own.HeapRate))
	flags.BoolVar(&w.prove, "prove", false, "take back each edited declaration in turn, and measure what it did")
	w.DeclareCounters(flags)
	flags.BoolVar(&w.own.Instructions, "asm", false, "show the hot instructions beside the source, and how they differ")
	flags.Func("focus", "keep only the stacks that pass through a function that matches `regexp`", w.setFocus)
	flags.Func("ops", "the operations that each saved profile covers, as a `list`", w.setOps)
	flags.StringVar(&w.profiles, "profiles", "", "save the profiles in this `folder` (default a new one beside the saved runs)")
	flags.BoolVar(&w.rows.All, "v", false, "list every table and the annotated source")
	flags.DeclareOutput("commit")
	return w.run
}

// pointerReceiver matches the (*T) of a method's name, which has no meaning as a regular expression.
var pointerReceiver = regexp.MustCompile(`\(\*[^()]*\)`)

func (w *options) setFocus(text string) (err error) {
	if w.own.Focus, err = regexp.Compile(text); err != nil {
		w.own.Focus, err = regexp.Compile(pointerReceiver.ReplaceAllStringFunc(text, regexp.QuoteMeta))
	}
	return err
}

func (w *options) setOps(text string) error {
	w.ops = nil
	for word := range strings.SplitSeq(text, ",") {
		n, err := strconv.ParseUint(strings.TrimSpace(word), 10, 63)
		if err != nil || n == 0 {
			return errors.New("write a count for each profile, such as 52000,31000")
		}
		w.ops = append(w.ops, float64(n))
	}
	return nil
}

func (w *options) run(ctx context.Context, c *command.Call) error {
	reading := slices.ContainsFunc(c.Args, namesProfiles)
	if err := checkTyped(c, reading); err != nil {
		return err
	}
	if err := w.Resolve(c); err != nil {
		return err
	}
	w.rows.Brief, w.own.SaveIn = c.Output.Format == "commit", w.profiles
	if w.profiles != "" {
		w.Sides.Outputs = append(w.Sides.Outputs, w.profiles)
	} else if dir, err := command.ProfilesDir(); err == nil {
		w.own.SaveIn = dir + "-why"
	}

	r, err := w.explain(ctx, c, reading)
	if err != nil {
		return err
	}
	run, err := explanation.Store(r, r.Run)
	if err != nil {
		return err
	}
	run.Command, run.Settings = c.Words, command.InheritedSettings()
	path := c.Save(run)
	rendering, err := explanation.OfRun(compare.Run(run), w.rows, c.Dir, path)
	if err == nil {
		err = c.Finish(rendering, r.Broken, nil)
	}
	c.SayWhere(path)
	w.sayWhereProfiles(c, r)
	return err
}

func (w *options) explain(ctx context.Context, c *command.Call, reading bool) (*cause.Report, error) {
	w.own.Environment, w.own.Sides, w.own.Selection, w.own.MaxTime = w.Environment, w.Sides, w.Selection, w.MaxTime
	switch {
	case reading:
		return why.Read(ctx, why.Reading{
			Sources: c.Args, Ops: w.ops, Dir: w.Sides.Dir, Length: w.own.Budget, SaveIn: w.own.SaveIn, Focus: w.own.Focus, Status: c.Status,
		})
	case w.prove:
		w.Method.Sampling.Budget, w.Method.Sampling.Stretch = cmp.Or(w.own.Budget, command.DefaultTime), command.DefaultStretch
		return prove.Run(ctx, w.own, w.Method)
	}
	return why.Run(ctx, w.own)
}

// sayWhereProfiles names the folder of r's profiles and, if tare chose it, removes old ones.
func (w *options) sayWhereProfiles(c *command.Call, r *cause.Report) {
	if r.Saved != "" {
		c.Say("profiles for go tool pprof are in " + r.Saved)
	}
	if r.Saved != "" && w.profiles == "" {
		if err := why.Prune(r); err != nil {
			c.Warn(result.Diagnostic{
				Code: "profiles-not-removed", Message: "old profiles were not removed: " + err.Error(), Remedy: "remove them by hand",
			})
		}
	}
}

// checkTyped finds the flags on the command line that cannot apply.
func checkTyped(c *command.Call, reading bool) error {
	building := []string{
		"base", "base-flags", "base-env", "vs", "head", "head-flags", "head-env", "bench", "main", "stdin", "cpu", "tags", "memprofilerate",
		"prove", "asm", "counters",
	}
	if name := c.FirstTyped(building...); name != "" && reading {
		return fmt.Errorf("-%s applies to what tare runs, and these profiles are already taken; leave it out", name)
	}
	if i := slices.IndexFunc(c.Args, func(arg string) bool { return !namesProfiles(arg) }); i >= 0 && reading {
		return fmt.Errorf("%s is not a profile; name only profiles, which need no binary, or only packages", c.Args[i])
	}
	if c.TypedOn("prove") && (c.TypedOn("single") || c.Typed("vs")) {
		return errors.New("-prove takes back the edits between two revisions; leave out -single and -vs")
	}
	if c.Typed("ops") && !reading {
		return errors.New("-ops applies to saved profiles; tare counts the operations of those that it takes")
	}
	return nil
}

// namesProfiles reports whether an argument names profiles, not packages or a test binary.
func namesProfiles(arg string) bool {
	info, err := os.Stat(arg)
	if err != nil {
		return why.IsURL(arg) || slices.Contains([]string{".pprof", ".prof", ".gz", ".out", ".profile"}, filepath.Ext(arg))
	}
	if info.Mode().IsRegular() {
		_, err = buildinfo.ReadFile(arg)
		return err != nil && filepath.Ext(arg) != ".go" && filepath.Ext(arg) != ".test"
	}
	return !info.IsDir()
}
