package cli

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tare/tare/internal/command/check"
	"github.com/tare/tare/internal/judge/budget"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/gate"
	"github.com/tare/tare/internal/report/checkreport"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/report/whyreport"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/sys/atomicfile"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/text/decode"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace"
)

func checkCommand() command {
	return command{
		name:    "check",
		usage:   "[flags] [packages] [-args ...]",
		summary: "enforce the budgets in tare.toml",
		help: `Check takes the sides of tare ab, measures what the budgets in tare.toml name, and
stops on each benchmark once it is settled against its own limits.

  [[budget]]
  bench = "Encode"
  max-change = "4%"

  [[budget]]
  bench = "Lookup"
  unit = "allocs/op"
  max = "0"

A limit is broken only if the whole interval lies beyond it. While the estimate
is near or beyond, sampling goes on, to six times -time. The report shows the
budgets that head edited. To break a max-change on purpose, give -accept, or end
the message of one of head's commits with a trailer:

  Tare-Accept: Encode: it now validates its input

It exits 0 if the check passes; 1 if a budget is broken, or head fails, skips or
removed its benchmark; and 130 if interrupted. It exits 2 if it has no answer: a
budget matches nothing, nothing was compared, a limit has no interval, or one is
worse with its estimate beyond the limit. Any other limit that is unsettled
passes, unless you give -strict.

Examples:

  tare check -init                          write budgets to start from
  tare check                                your edits against HEAD
  tare check -base origin/main -format junit -o budgets.xml
  tare check -shard 2/4                     this machine's part
`,
		setUp: func(flags *flag.FlagSet) action {
			k := new(checkFlags)
			k.declare(flags)
			return k.run
		},
	}
}

type checkFlags struct {
	measureFlags
	strict, start, explain bool
	acceptances            []result.Acceptance
}

func (k *checkFlags) declare(flags *flag.FlagSet) {
	// Budgets are for the benchmarks of one head, and each names its own unit.
	shared := flag.NewFlagSet(flags.Name(), flag.ContinueOnError)
	k.measureFlags.declare(shared, true, 10*time.Second)
	k.output.declare(shared, "junit")
	shared.VisitAll(func(f *flag.Flag) {
		if !slices.Contains([]string{"vs", "main", "exec", "stdin", "benchmem"}, f.Name) {
			flags.Var(f.Value, f.Name, f.Usage)
		}
	})
	flags.Lookup("head").Usage = "the `revision` to judge"
	flags.Lookup("bench").Usage = "check only benchmarks that match `regexp`"
	flags.Lookup("args").Usage = "pass the rest of the line to the test binaries"
	flags.BoolVar(&k.strict, "strict", false, "fail on a limit that is still unsettled when time runs out")
	flags.Func("accept", acceptUsage, acceptTo(&k.acceptances))
	flags.BoolVar(&k.start, "init", false, "add a starting budget for each benchmark to tare.toml, and check nothing")
	flags.BoolVar(&k.explain, "why", true, "look for the causes of a broken budget (default true)")
}

func (k *checkFlags) run(ctx context.Context, c *call) error {
	// Defaults for these are meant for tare ab. Here they would hide the change in the code.
	k.ignored = []string{"bench", "base-flags", "head-flags", "base-env", "head-env"}
	// An acceptance is for one change, and a default would make it last.
	k.ignored = append(k.ignored, "accept")
	timeGiven := c.given("time")
	if err := k.complete(c); err != nil {
		return err
	}
	if len(k.Sides.Heads) > 1 || slices.ContainsFunc(k.Selection.Patterns, workspace.IsBinary) {
		return errors.New("budgets hold the benchmarks of one head to their limits; for several heads or test binaries, use tare ab -fail-over")
	}
	if k.Selection.Kind == workspace.BenchmarksOrProgram {
		k.Selection.Kind = workspace.Benchmarks
	}
	if k.start {
		return k.startFile(ctx, c)
	}
	if !c.given("bench") {
		k.Selection.Bench = benchname.Pattern{}
	}
	file := *k.file
	if rel, err := filepath.Rel(k.Sides.Dir, file.Path); err == nil {
		file.Path = filepath.ToSlash(rel)
	}
	budgets, err := budget.Parse(&file)
	if err != nil {
		return err
	}

	opts := check.Options{
		Environment: k.Environment, Plan: k.Plan,
		File: k.file, Budgets: budgets, Acceptances: k.acceptances, TimeGiven: timeGiven,
	}
	start := awake.Now()
	run, err := check.Run(ctx, opts)
	if run == nil {
		return err
	}
	run.Tare, run.Command, run.Note = version(), c.words, k.note
	run.Narrowed, run.Strict = c.given("bench"), k.strict
	r := checkreport.Report{Run: run, Answer: gate.Judge(compare.Run(run), gate.Options{})}
	if k.explain && err == nil {
		k.addCauses(ctx, opts, r, awake.Since(start))
	}
	saved := save(run)
	err = errors.Join(err, k.output.write(c, checkRendering(r, k.output.All, saved)))
	sayWhere(c, saved)
	if err != nil {
		return err
	}
	return checkAnswer(c, r, k.output.output)
}

// addCauses explains broken budgets, for as long as -max-time allows.
func (k *checkFlags) addCauses(ctx context.Context, opts check.Options, r checkreport.Report, spent time.Duration) {
	defer func(start time.Time) { r.Run.Seconds += awake.Since(start).Seconds() }(awake.Now())
	if k.MaxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = awake.WithTimeout(ctx, k.MaxTime-spent)
		defer cancel()
	}
	for b, causes := range check.Explain(ctx, opts, r.Lines) {
		for _, cause := range causes {
			b.Causes = append(b.Causes, whyreport.Brief(cause, whyreport.Options{Dir: k.Sides.Dir}))
		}
	}
}

func checkRendering(r checkreport.Report, all bool, saved string) rendering {
	return rendering{
		document: func() *document.Document { return r.Document(all) },
		json:     func() any { return r.JSON(saved) },
		others:   map[string]func() ([]byte, error){"junit": r.JUnit},
		warnings: r.Whole().Warnings,
	}
}

// checkAnswer returns what ends a check whose report went to o.
func checkAnswer(c *call, r checkreport.Report, o output) error {
	// Whoever reads the log of a failed job may not have the report.
	for _, line := range r.Lines {
		if line.Status == gate.Fail && (o.file != "" || o.format.name != "text") {
			c.stderr.Say(fmt.Sprintf("%s:%d: %s", line.Budget.File, line.Budget.Line, checkreport.Sentence(line)))
		}
	}
	return conclude(c, r.Answer)
}

// startFile adds budgets to tare.toml, or makes one in the working directory.
func (k *checkFlags) startFile(ctx context.Context, c *call) error {
	path, content := filepath.Join(k.Sides.Dir, "tare.toml"), []byte("version = 1\n")
	if len(k.file.Budgets) > 0 {
		return fmt.Errorf("%s has budgets already, and -init would repeat them; edit it, or remove them first", k.file.Path)
	}
	budgets, count, err := check.Start(ctx, k.Environment, k.Plan, k.file.Path)
	if err != nil {
		return err
	}
	if count == 0 {
		return errors.New("every benchmark failed or skipped itself, so none has a budget; tare run says why")
	}
	if k.file.Path != "" {
		path = k.file.Path
		if content, err = os.ReadFile(path); err != nil {
			return err
		}
		content = decode.Bytes(content) // what is added is UTF-8
	}
	if !bytes.HasSuffix(content, []byte("\n")) {
		content = append(content, '\n')
	}
	if err := atomicfile.Write(path, append(content, budgets...)); err != nil {
		return err
	}
	c.stderr.Say(fmt.Sprintf("wrote %s to %s; keep those that matter, and tare check enforces them", phrase.Count(count, "budget"), path))
	return nil
}
