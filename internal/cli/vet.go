package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/command/vet"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/report/vetreport"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/workspace"
)

func vetCommand() command {
	return command{
		name:    "vet",
		usage:   "[flags] [packages] [-args ...]",
		summary: "find benchmarks that measure the wrong thing",
		help: `Vet reads the benchmarks of the packages (default ./...), following b through
helpers, closures and methods, and says what each mistake does to the result and
how to mend it. In doubt it is silent. With -run it also runs each benchmark at
growing counts, within a time and a memory cap.

` + vetRuleList() + `
A comment with a reason silences a rule on its line, on the next, or in the
function that it documents:

  //tare:ignore state-carried the cost of growth is what we measure

It exits 0 if it found nothing, 1 if it found something, and 2 if it could not
check, as when the code does not compile.

Examples:

  tare vet                          every benchmark in ./...
  tare vet -fix ./codec             apply the mends that are safe
  tare vet -run -bench Encode       run some benchmarks too
  tare help vet n-as-size           a rule, with a wrong and a right example
  go vet -vettool=$(which tare)     the same rules under go vet
`,
		topic: vetTopic,
		setUp: func(flags *flag.FlagSet) action {
			v := new(vetFlags)
			v.declare(flags)
			return v.run
		},
	}
}

func vetRuleList() string {
	lists := map[bool]string{false: "Rules:\n\n", true: "\nWith -run:\n\n"}
	for _, r := range vet.Rules() {
		lists[r.Runs] += fmt.Sprintf("  %-22s %s\n", r.Name, r.Summary)
	}
	return lists[false] + lists[true]
}

func vetRule(name string) (vet.Rule, error) {
	var names []string
	for _, r := range vet.Rules() {
		if r.Name == name {
			return r, nil
		}
		names = append(names, r.Name)
	}
	return vet.Rule{}, fmt.Errorf("there is no rule %q;%s tare help vet lists the rules", name, suggest("", name, names))
}

func vetTopic(name string) (string, error) {
	r, err := vetRule(name)
	return fmt.Sprintf("%s: %s\n\n%s\n", r.Name, r.Summary, strings.ReplaceAll(r.Detail, "\t", "    ")), err
}

type vetFlags struct {
	vet.Options
	memory int64
	output output
}

func (v *vetFlags) declare(flags *flag.FlagSet) {
	v.Environment.Name = "vet"
	v.Sides = workspace.Spec{Single: true, Timeout: 2 * time.Minute}
	v.Time, v.memory = 5*time.Second, 1<<30
	flags.BoolVar(&v.Fix, "fix", false, "apply the mends with which the benchmarks still pass, and report what remains")
	flags.Func("rules", "check only the rules in this comma-separated `list`; -name leaves one out", v.setRules)
	flags.Func("bench", "check only benchmarks that match `regexp` (default .)", patternTo(func(p benchname.Pattern) { v.Selection.Bench = p }))
	flags.StringVar(&v.Sides.Tags, "tags", "", "a `list` of build tags")
	flags.BoolVar(&v.Run, "run", false, "also run the benchmarks, to check what only running shows")
	flags.Func("time", "with -run, the `duration` allowed to one benchmark (default 5s)", durationTo(&v.Time))
	flags.Func("max-memory", "with -run or -fix, the resident `size` allowed to one benchmark (default 1GiB)", sizeTo(&v.memory))
	flags.Func("timeout", "the `duration` allowed to a first iteration with -run, and to a mended function with -fix (default 2m)", durationTo(&v.Sides.Timeout))
	flags.Bool("args", false, "with -run or -fix, pass the rest of the line to the test binaries")
	v.output.declare(flags)
}

func (v *vetFlags) setRules(list string) error {
	var wanted, unwanted []string
	for word := range strings.SplitSeq(list, ",") {
		name, without := strings.CutPrefix(strings.TrimSpace(word), "-")
		if _, err := vetRule(name); err != nil {
			return err
		} else if without {
			unwanted = append(unwanted, name)
		} else {
			wanted = append(wanted, name)
		}
	}
	v.Rules = nil
	for _, r := range vet.Rules() {
		if (wanted == nil || slices.Contains(wanted, r.Name)) && !slices.Contains(unwanted, r.Name) {
			v.Rules = append(v.Rules, r.Name)
		}
	}
	if v.Rules == nil {
		return errors.New("that leaves no rule to check")
	}
	return nil
}

func (v *vetFlags) complete(c *call) (err error) {
	if _, err := c.settings("rules", "bench", "tags", "max-memory", "timeout", "format"); err != nil {
		return err
	}
	for _, r := range vet.Rules() {
		if slices.Contains(v.Rules, r.Name) && !r.Runs || v.Rules == nil || v.Run {
			break
		} else if slices.Contains(v.Rules, r.Name) {
			return fmt.Errorf("only running a benchmark can show %s; add -run", r.Name)
		}
	}
	if v.Time <= 0 || v.memory <= 0 {
		return errors.New("-time and -max-memory are the caps of a run, and must be above zero")
	}
	if v.Sides.Dir, err = os.Getwd(); err != nil {
		return err
	}
	v.Memory, v.Selection.Patterns, v.Selection.Args, v.Environment.Progress = uint64(v.memory), c.args, c.passed, c.stderr
	if !c.given("bench") {
		if v.Selection.Bench, err = benchname.ParsePattern("."); err != nil {
			return err
		}
	}
	if v.Run {
		if err := useCache(&v.Environment); err != nil {
			return err
		}
	}
	return v.output.check()
}

func (v *vetFlags) run(ctx context.Context, c *call) error {
	if err := v.complete(c); err != nil {
		return err
	}
	r, err := vet.Check(ctx, v.Options)
	if err != nil {
		return err
	}
	err = v.output.write(c, rendering{
		document: func() *document.Document { return vetreport.Document(r) },
		json:     func() any { return vetreport.JSON(r) },
		others:   map[string]func() ([]byte, error){"text": func() ([]byte, error) { return vetreport.Text(r), nil }},
		warnings: r.Warnings,
	})
	if err == nil && len(r.Findings) > 0 {
		err = errNo
	}
	return err
}
