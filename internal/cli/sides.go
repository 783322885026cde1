package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/experiment"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/workspace"
)

// sideFlags choose the sides, and the benchmarks or programs in them.
type sideFlags struct {
	Environment workspace.Environment
	experiment.Plan
	mains   []string
	ignored []string     // the flags whose defaults in tare.toml do not apply
	file    *config.File // once complete
}

// declare adds the flags. Without comparing, there is one side.
func (s *sideFlags) declare(flags *flag.FlagSet, comparing bool) {
	s.Environment.Name = flags.Name()
	s.Sides = workspace.Spec{Single: !comparing, Timeout: 2 * time.Minute}
	s.Selection.Kind, s.Method.Tolerance = workspace.BenchmarksOrProgram, 0.02
	if comparing {
		flags.StringVar(&s.Sides.Base, "base", "", "the `revision` to compare with")
		flags.Func("head", "a `revision` to judge; may repeat", appendTo(&s.Sides.Heads))
		flags.Func("base-flags", "build `flags` for the base; may repeat", buildFlagsTo(&s.Sides.BaseFlags))
		flags.Func("base-env", "set `NAME=value` to build and run the base; may repeat", envTo(&s.Sides.BaseEnv))
		flags.Func("vs", "a rival `benchmark` of the one that -bench, or else the first -vs, names; may repeat",
			patternTo(func(p benchname.Pattern) { s.Selection.Rivals = append(s.Selection.Rivals, p) }))
		flags.BoolVar(&s.Sides.Graft, "graft", true, "run head's version of each benchmark on both sides (default true)")
	} else {
		flags.Func("head", "the `revision` to run (default the working tree)", appendTo(&s.Sides.Heads))
	}
	flags.Func("head-flags", "build `flags` for the head; may repeat", buildFlagsTo(&s.Sides.HeadFlags))
	flags.Func("head-env", "set `NAME=value` to build and run the head; may repeat", envTo(&s.Sides.HeadEnv))

	flags.Func("bench", "run only benchmarks that match `regexp` (default .)", patternTo(func(p benchname.Pattern) { s.Selection.Bench = p }))
	flags.Func("main", "run the program of a main `package` in place of benchmarks; may repeat", appendTo(&s.mains))
	flags.StringVar(&s.Selection.Stdin, "stdin", "", "give a program this `file` as its input; - for tare's own")
	flags.Bool("args", false, "pass the rest of the line to the test binaries or the program")
	flags.Func("cpu", "run at each GOMAXPROCS in `list`", cpuListTo(&s.Selection.CPU))
	flags.StringVar(&s.Sides.Tags, "tags", "", "a `list` of build tags")
	flags.StringVar(&s.Sides.Prepare, "prepare", "", "make ignored sources with this shell `command`, in place of go generate")
	flags.Func("timeout", "end a sample that hangs for `duration`; 0 for never (default 2m)", durationTo(&s.Sides.Timeout))
}

// complete applies tare.toml, and fills in the options that do not come straight from one flag.
func (s *sideFlags) complete(c *call) error {
	dir, file, err := loadConfig()
	if err != nil {
		return err
	}
	whole := len(s.mains)+len(s.Selection.Commands) > 0
	switch {
	case len(s.mains) > 0 && len(s.Selection.Commands) > 0:
		return errors.New("-main builds a program and -exec runs one that exists; give only one of them")
	case whole && len(c.args) > 0:
		return fmt.Errorf("%s would name a package of benchmarks; a program's arguments follow -args", c.args[0])
	case whole && (c.given("bench") || c.given("vs")):
		return errors.New("-bench and -vs choose benchmarks, and a whole program has none; leave them out")
	case c.given("bench") && len(s.Selection.Rivals) > 0:
		// A default for -bench selects benchmarks; it does not name a rival.
		s.Selection.Rivals = slices.Insert(s.Selection.Rivals, 0, s.Selection.Bench)
	}
	// Nor do default revisions apply where the command line compares something else.
	other := slices.ContainsFunc([]string{"vs", "base-flags", "head-flags", "base-env", "head-env"}, c.given) ||
		slices.ContainsFunc(c.args, workspace.IsBinary) || len(s.Selection.Commands) > 1
	s.Sides.PrepareDir = dir
	if !c.given("prepare") {
		s.Sides.PrepareDir = filepath.Dir(file.Path)
	}
	err = c.applyDefaults(slices.DeleteFunc(slices.Clone(file.Defaults), func(d config.Default) bool {
		return slices.Contains(s.ignored, d.Flag) || other && (d.Flag == "base" || d.Flag == "head") || whole && d.Flag == "args" ||
			(whole || len(c.args) > 0) && (d.Flag == "main" || d.Flag == "exec")
	}))
	if err != nil {
		return err
	}
	if len(s.Selection.Rivals) == 1 {
		return errors.New("-vs needs something to compare with; name the base with -bench, as in -bench Concat -vs Builder")
	}

	s.file = file
	s.Sides.Dir, s.Method.Directions, s.Environment.Progress = dir, file.Directions, c.stderr
	s.Selection.Patterns, s.Selection.Args = c.args, c.passed
	if len(s.mains) > 0 {
		s.Selection.Kind, s.Selection.Patterns = workspace.Programs, s.mains
	}
	if o := c.flags.Lookup("o"); o != nil && o.Value.String() != "" {
		s.Sides.Outputs = append(s.Sides.Outputs, o.Value.String())
	}
	if !c.given("bench") {
		if s.Selection.Bench, err = benchname.ParsePattern("."); err != nil {
			return err
		}
	}
	if size := os.Getenv("TARE_COPY_SIZE"); size != "" {
		if err := sizeTo(&s.Sides.CopySize)(size); err != nil {
			return fmt.Errorf("TARE_COPY_SIZE cannot be %q: %w", size, err)
		}
	}
	return useCache(&s.Environment)
}

// declareSampling adds the flags of a command that has the engine measure the sides.
func (s *sideFlags) declareSampling(flags *flag.FlagSet, budget time.Duration) {
	s.Method.Sampling.Budget = budget
	flags.Func("exec", "measure a `command` in place of benchmarks; may repeat", commandTo(&s.Selection.Commands))
	flags.Func("benchtime", "make each sample this `duration`, or Nx for N iterations", benchtimeTo(&s.Method.Sampling.Length, &s.Method.Sampling.Iterations))
	flags.Func("count", "take at least `n` samples a side", countTo(&s.Method.Sampling.Count))
	flags.Func("time", fmt.Sprintf("the budget, a `duration`, for one benchmark (default %v, and up to 1m for its first six rounds)", budget),
		durationTo(&s.Method.Sampling.Budget))
	flags.Func("max-time", "bound the whole command by `duration`", durationTo(&s.MaxTime))
	flags.BoolVar(&s.Method.Plain, "plain", false, "take plain wall-clock turns on the binaries as go test builds them")
	flags.BoolFunc("layouts", "link the code in a new layout for each sample (default true)", func(text string) error {
		many, err := strconv.ParseBool(text)
		s.Method.OneLayout = !many
		return err
	})
}

// completeSampling follows complete.
func (s *sideFlags) completeSampling(c *call) error {
	switch {
	case s.Method.Tolerance == 0:
		return errors.New("-tolerance must be above zero, or nothing could ever be called the same")
	case s.Method.Sampling.Budget == 0:
		return errors.New("-time must be above zero")
	case !c.given("time"):
		s.Method.Sampling.Stretch = time.Minute
	}
	return nil
}
