package check

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/command"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/sys/atomicfile"
	"github.com/tare/tare/internal/text/decode"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
	"github.com/tare/tare/internal/workspace"
)

// startingBudgets runs the benchmarks briefly, and returns budgets for those that work, as
// TOML, with their number: one on the time of each function, and one on its allocations.
// They are for the given tare.toml, or for a new one in the working directory.
func startingBudgets(ctx context.Context, env workspace.Environment, plan experiment.Plan, file string) (text []byte, count int, err error) {
	plan.Sides.Single, plan.Checks.Vet = true, false
	plan.Method.Sampling = measure.Options{Budget: time.Millisecond, Length: 20 * time.Millisecond, Count: 2}
	run, err := experiment.Run(ctx, env, plan)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, 0, err
	}

	// Without packages, a budget would name those that did not run as well.
	part := len(plan.Selection.Patterns) > 0 || file != "" && filepath.Dir(file) != plan.Sides.Dir
	var out bytes.Buffer
	function := func(b *result.Benchmark) string { return b.Package + "." + benchname.Function(b.Name) }
	for _, leaves := range distinct.Group(run.Benchmarks, function) {
		count += startFunction(&out, leaves, plan.Selection.Bench.Levels(), part || namesake(run, leaves[0]))
	}
	return out.Bytes(), count, nil
}

// namesake reports whether another package has a function of the same name as b's.
func namesake(run *result.Run, b *result.Benchmark) bool {
	return slices.ContainsFunc(run.Benchmarks, func(other *result.Benchmark) bool {
		return other.Package != b.Package && benchname.Function(other.Name) == benchname.Function(b.Name)
	})
}

// startFunction writes the budgets for the leaves of one function.
func startFunction(out *bytes.Buffer, leaves []*result.Benchmark, levels []string, needsPackage bool) (count int) {
	working := slices.DeleteFunc(slices.Clone(leaves), func(b *result.Benchmark) bool {
		return len(b.With(result.Counted)) == 0 || b.Outcomes[0].State != result.Runs
	})
	if len(working) == 0 {
		fmt.Fprintf(out, "\n# Benchmark%s has no budget, since it failed or skipped itself.\n", benchname.Function(leaves[0].Name))
		return 0
	}
	patterns := []string{benchname.Exactly(&result.Benchmark{Name: benchname.Function(leaves[0].Name)}).Text}
	if len(working) < len(leaves) || len(levels) > 1 {
		patterns = nil
		for _, b := range working {
			patterns = append(patterns, benchname.Exactly(b).Text)
		}
	}
	write := func(limit string) {
		count++
		fmt.Fprintf(out, "\n[[budget]]\nbench = %s\n", quote(strings.Join(slices.Compact(patterns), "|")))
		if needsPackage {
			fmt.Fprintf(out, "packages = [%s]\n", quote(leaves[0].Package))
		}
		fmt.Fprintln(out, limit)
	}
	if slices.ContainsFunc(working, func(b *result.Benchmark) bool { return mean(b, metric.Time) > 0 }) {
		write(`max-change = "5%"`)
	}
	if slices.ContainsFunc(working, func(b *result.Benchmark) bool { return mean(b, metric.Allocs) > 0 }) {
		write("unit = \"allocs/op\"\nmax-change = \"2%\"")
	} else {
		write("unit = \"allocs/op\"\nmax = \"0\"")
	}
	return count
}

func mean(b *result.Benchmark, unit string) float64 {
	for _, s := range compare.Summaries(b, compare.Alpha) {
		if s.Unit == unit {
			return s.Center
		}
	}
	return 0
}

// quote returns text as a TOML string, and as a literal one if it can be.
func quote(text string) string {
	if !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// startFile adds budgets to tare.toml, or makes one in the working directory.
func (k *options) startFile(ctx context.Context, c *command.Call) error {
	path, content := filepath.Join(k.Sides.Dir, "tare.toml"), []byte("version = 1\n")
	if len(c.Config.Budgets) > 0 {
		return fmt.Errorf("%s has budgets already, and -init would repeat them; edit it, or remove them first", c.Config.Path)
	}
	budgets, count, err := startingBudgets(ctx, k.Environment, k.Plan, c.Config.Path)
	if err != nil {
		return err
	}
	if count == 0 {
		return errors.New("every benchmark failed or skipped itself, so none has a budget; tare run says why")
	}
	if c.Config.Path != "" {
		path = c.Config.Path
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
	c.Say(fmt.Sprintf("wrote %s to %s; keep those that matter, and tare check enforces them", phrase.Count(count, "budget"), path))
	if advice := workspace.Elsewhere(k.Sides.Dir, nil, k.Selection.Bench); advice != "" && len(k.Selection.Patterns) == 0 {
		c.Warn(result.Diagnostic{Code: "other-modules", Message: "the benchmarks of other modules have no budget", Remedy: advice})
	}
	return nil
}
