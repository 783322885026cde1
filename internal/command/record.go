package command

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// RecordFlags are the flags of a command that either reads files, or runs code to record them.
type RecordFlags struct {
	PlanFlags
	Length time.Duration // of a benchmark's run, or else
	N      int           // its iterations
}

// Declare adds the flags. Length describes the default of -benchtime.
func (r *RecordFlags) Declare(flags *Flags, length string) {
	r.DeclareHead(flags, OneHeadUsage)
	r.DeclareBenchmarks(flags)
	r.DeclarePrograms(flags)
	flags.Func("benchtime", "run each benchmark for this `duration`, or Nx for N iterations (default "+length+")",
		BenchtimeTo(&r.Length, &r.N))
	flags.DeclareOutput()
}

// ReadingFlags are those of such a command that apply to files too. The rest ask for a recording.
type ReadingFlags []string

// Defaults is the command's [Command.Defaults].
func (reading ReadingFlags) Defaults(c *Call, flag string) bool {
	files, _ := reading.Inputs(c)
	if files != nil {
		return slices.Contains(reading, flag)
	}
	return PlanDefaults(c, flag)
}

// Inputs returns the files that the arguments name, where - is standard input, or
// nothing if they ask for a recording.
func (reading ReadingFlags) Inputs(c *Call) ([]string, error) {
	recording := c.TypedOtherThan(reading...)
	files := slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return !namesInput(arg, recording != "") })
	switch {
	case len(c.Args) == 0 && recording == "" && stdinIsRedirected():
		files = []string{"-"}
	case len(files) == 0:
		return nil, nil
	case len(files) < len(c.Args):
		return nil, fmt.Errorf("%s is a file to read, but other arguments name code to run; give one kind or the other", files[0])
	case recording != "":
		return nil, fmt.Errorf("-%s is for running code, but %s is a file to read; name a package, or leave the flag out",
			recording, files[0])
	}
	return files, nil
}

// namesInput tells a file to read from a package or a test binary. What does not
// exist is a missing file if it looks like one, and no flag asks for a recording.
func namesInput(arg string, recording bool) bool {
	if info, err := os.Stat(arg); err == nil {
		return !info.IsDir() && !slices.Contains([]string{".test", ".go"}, filepath.Ext(strings.TrimSuffix(arg, ".exe")))
	}
	return arg == "-" || !recording && slices.Contains([]string{".out", ".trace", ".log", ".txt"}, filepath.Ext(arg))
}

// stdinIsRedirected reports whether standard input is a pipe or a file.
func stdinIsRedirected() bool {
	info, err := os.Stdin.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeNamedPipe != 0)
}

// ReadInputs opens each file in turn.
func (c *Call) ReadInputs(files []string, read func(name string, r io.Reader) error) error {
	for _, name := range files {
		file := os.Stdin
		if name == "-" {
			name = "standard input"
		} else {
			var err error
			file, err = os.Open(name)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s does not exist; name a file to read, or a package to run", name)
			} else if err != nil {
				return err
			}
		}
		c.Status("reading " + name)
		err := read(name, file)
		file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
