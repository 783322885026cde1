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
)

// sideFlags choose the sides, and the benchmarks or programs in them.
type sideFlags struct {
	experiment.Options
	mains   []string
	ignored []string     // the flags whose defaults in tare.toml do not apply
	file    *config.File // once complete
}

// declare adds the flags. Without comparing, there is one side.
func (s *sideFlags) declare(flags *flag.FlagSet, comparing bool) {
	s.Options = experiment.Options{Name: flags.Name(), Single: !comparing, GuessMain: true, Tolerance: 0.02, Timeout: 2 * time.Minute}
	if comparing {
		flags.StringVar(&s.Base, "base", "", "the `revision` to compare with")
		flags.Func("head", "a `revision` to judge; may repeat", appendTo(&s.Heads))
		flags.Func("base-flags", "build `flags` for the base; may repeat", buildFlagsTo(&s.BaseFlags))
		flags.Func("base-env", "set `NAME=value` to build and run the base; may repeat", envTo(&s.BaseEnv))
		flags.Func("vs", "a rival `benchmark` of the one that -bench, or else the first -vs, names; may repeat",
			patternTo(func(p benchname.Pattern) { s.Rivals = append(s.Rivals, p) }))
		flags.BoolVar(&s.Graft, "graft", true, "run head's version of each benchmark on both sides (default true)")
	} else {
		flags.Func("head", "the `revision` to run (default the working tree)", appendTo(&s.Heads))
	}
	flags.Func("head-flags", "build `flags` for the head; may repeat", buildFlagsTo(&s.HeadFlags))
	flags.Func("head-env", "set `NAME=value` to build and run the head; may repeat", envTo(&s.HeadEnv))

	flags.Func("bench", "run only benchmarks that match `regexp` (default .)", patternTo(func(p benchname.Pattern) { s.Bench = p }))
	flags.Func("main", "run the program of a main `package` in place of benchmarks; may repeat", appendTo(&s.mains))
	flags.StringVar(&s.Stdin, "stdin", "", "give a program this `file` as its input; - for tare's own")
	flags.Bool("args", false, "pass the rest of the line to the test binaries or the program")
	flags.Func("cpu", "run at each GOMAXPROCS in `list`", cpuListTo(&s.CPU))
	flags.StringVar(&s.Tags, "tags", "", "a `list` of build tags")
	flags.StringVar(&s.Prepare, "prepare", "", "make ignored sources with this shell `command`, in place of go generate")
	flags.Func("timeout", "end a sample that hangs for `duration`; 0 for never (default 2m)", durationTo(&s.Timeout))
}

// complete applies tare.toml, and fills in the options that do not come straight from one flag.
func (s *sideFlags) complete(c *call) error {
	dir, file, err := loadConfig()
	if err != nil {
		return err
	}
	whole := len(s.mains)+len(s.Commands) > 0
	switch {
	case len(s.mains) > 0 && len(s.Commands) > 0:
		return errors.New("-main builds a program and -exec runs one that exists; give only one of them")
	case whole && len(c.args) > 0:
		return fmt.Errorf("%s would name a package of benchmarks; a program's arguments follow -args", c.args[0])
	case whole && (c.given("bench") || c.given("vs")):
		return errors.New("-bench and -vs choose benchmarks, and a whole program has none; leave them out")
	case c.given("bench") && len(s.Rivals) > 0:
		// A default for -bench selects benchmarks; it does not name a rival.
		s.Rivals = slices.Insert(s.Rivals, 0, s.Bench)
	}
	// Nor do default revisions apply where the command line compares something else.
	other := slices.ContainsFunc([]string{"vs", "base-flags", "head-flags", "base-env", "head-env"}, c.given) ||
		slices.ContainsFunc(c.args, experiment.IsBinary) || len(s.Commands) > 1
	s.PrepareDir = dir
	if !c.given("prepare") {
		s.PrepareDir = filepath.Dir(file.Path)
	}
	err = c.applyDefaults(slices.DeleteFunc(slices.Clone(file.Defaults), func(d config.Default) bool {
		return slices.Contains(s.ignored, d.Flag) || other && (d.Flag == "base" || d.Flag == "head") || whole && d.Flag == "args" ||
			(whole || len(c.args) > 0) && (d.Flag == "main" || d.Flag == "exec")
	}))
	if err != nil {
		return err
	}
	if len(s.Rivals) == 1 {
		return errors.New("-vs needs something to compare with; name the base with -bench, as in -bench Concat -vs Builder")
	}

	s.file = file
	s.Dir, s.Targets, s.Args, s.Directions, s.Progress = dir, c.args, c.passed, file.Directions, c.stderr
	s.Main = len(s.mains) > 0
	if s.Main {
		s.Targets = s.mains
	}
	if o := c.flags.Lookup("o"); o != nil && o.Value.String() != "" {
		s.Outputs = append(s.Outputs, o.Value.String())
	}
	if !c.given("bench") {
		if s.Bench, err = benchname.ParsePattern("."); err != nil {
			return err
		}
	}
	if size := os.Getenv("TARE_COPY_SIZE"); size != "" {
		if err := sizeTo(&s.CopySize)(size); err != nil {
			return fmt.Errorf("TARE_COPY_SIZE cannot be %q: %w", size, err)
		}
	}
	return useCache(&s.Options)
}

// declareSampling adds the flags of a command that has the engine measure the sides.
func (s *sideFlags) declareSampling(flags *flag.FlagSet, budget time.Duration) {
	s.Sampling.Budget = budget
	flags.Func("exec", "measure a `command` in place of benchmarks; may repeat", commandTo(&s.Commands))
	flags.Func("benchtime", "make each sample this `duration`, or Nx for N iterations", benchtimeTo(&s.Sampling.Length, &s.Sampling.Iterations))
	flags.Func("count", "take at least `n` samples a side", countTo(&s.Sampling.Count))
	flags.Func("time", fmt.Sprintf("the budget, a `duration`, for one benchmark (default %v, and up to 1m for its first six rounds)", budget),
		durationTo(&s.Sampling.Budget))
	flags.Func("max-time", "bound the whole command by `duration`", durationTo(&s.MaxTime))
	flags.BoolVar(&s.Plain, "plain", false, "take plain wall-clock turns on the binaries as go test builds them")
	flags.BoolFunc("layouts", "link the code in a new layout for each sample (default true)", func(text string) error {
		many, err := strconv.ParseBool(text)
		s.OneLayout = !many
		return err
	})
}

// completeSampling follows complete.
func (s *sideFlags) completeSampling(c *call) error {
	switch {
	case s.Tolerance == 0:
		return errors.New("-tolerance must be above zero, or nothing could ever be called the same")
	case s.Sampling.Budget == 0:
		return errors.New("-time must be above zero")
	case !c.given("time"):
		s.Sampling.Stretch = time.Minute
	}
	return nil
}
