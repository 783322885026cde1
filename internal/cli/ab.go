package cli

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/tare/tare/internal/compare"
)

func abCommand() command {
	return command{
		name:    "ab",
		usage:   "[flags] [packages | base.test head.test] [-args ...]",
		summary: "compare revisions, builds, benchmarks or whole programs",
		help: `For each benchmark, ab gives the change, its interval and a verdict. All the
intervals of one report hold together at 95%. Your files, index and stash are
never changed.

With no flags it compares the working tree with HEAD. If the tree is clean, it
compares HEAD with its merge base with the default branch, or else its parent.
The packages are ./... unless you name some.

It exits 0 when done, 1 if head broke a benchmark or a test or went beyond
-fail-over, 2 if it could not compare, and 130 if interrupted.

Examples:

  tare ab                                   your edits against HEAD
  tare ab -bench Encode ./codec             only some benchmarks
  tare ab -base v1.4.0 -head main           two revisions
  tare ab -base main -head try1 -head try2  several against one
  tare ab -head-flags=-pgo=cpu.pprof        one source, two builds
  tare ab -head-env GOGC=400                one source, two environments
  tare ab -bench Concat -vs Builder         rival implementations
  tare ab old.test new.test                 prebuilt test binaries
  tare ab -main ./cmd/wc -args big.txt      a whole program, built from each side
  tare ab -exec 'gzip -c f' -exec 'xz -c f' any commands
  tare ab -test -fail-over 5% -format markdown -o report.md
`,
		setUp: func(flags *flag.FlagSet) action {
			a := new(abFlags)
			a.declare(flags)
			return a.run
		},
	}
}

type abFlags struct {
	measureFlags
	failOver float64
}

func (a *abFlags) declare(flags *flag.FlagSet) {
	a.measureFlags.declare(flags, true, 10*time.Second)
	flags.Func("tolerance", "the largest change, in `percent`, to call the same (default 2%)", percentTo(&a.Tolerance))
	flags.Func("fail-over", "exit 1 if a whole interval is worse than `percent`", percentTo(&a.failOver))
	a.output.declare(flags)
}

func (a *abFlags) run(ctx context.Context, c *call) error {
	if err := a.complete(c); err != nil {
		return err
	}
	if c.given("fail-over") {
		a.Sampling.Limit = &a.failOver
	}
	r, err := a.measure(ctx, c)
	if err != nil {
		return err
	}

	if c.given("fail-over") && beyond(c, r, a.failOver) || r.Broken() {
		return errNo
	}
	return nil
}

// beyond names the rows that are certainly worse by more than -fail-over, and
// reports whether there are any.
func beyond(c *call, r *compare.Report, limit float64) bool {
	rows := r.Beyond(limit)
	for _, row := range rows {
		sayBeyond(c, row, limit)
	}
	return len(rows) > 0
}

func sayBeyond(c *call, row compare.Row, limit float64) {
	c.stderr.Say(fmt.Sprintf("tare: %s is worse in %s by more than -fail-over %.4g%%", row.Benchmark.Name, row.Unit, 100*limit))
}
