package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/experiment/observe"
)

// observeFlags are common to trace and gc, which either read files or record.
type observeFlags struct {
	sideFlags
	output output
	length time.Duration
	n      int
}

func (o *observeFlags) declare(flags *flag.FlagSet, length string) {
	o.sideFlags.declare(flags, false)
	flags.Func("benchtime", "run each benchmark for this `duration`, or Nx for N iterations (default "+length+")", benchtimeTo(&o.length, &o.n))
	o.output.declare(flags)
}

// options completes the flags for a recording.
func (o *observeFlags) options(c *call) (observe.Options, error) {
	err := o.complete(c)
	if err == nil {
		err = o.output.check()
	}
	return observe.Options{Environment: o.Environment, Sides: o.Sides, Selection: o.Selection, Length: o.length, N: o.n}, err
}

// inputs returns the files that the arguments name, where - is standard input, or
// nothing if they ask for a recording. Only the flags named in reading apply to files.
func (o *observeFlags) inputs(c *call, reading ...string) ([]string, error) {
	reading = append(reading, "format", "o")
	var recording []string
	c.flags.Visit(func(f *flag.Flag) {
		if !slices.Contains(reading, f.Name) {
			recording = append(recording, "-"+f.Name)
		}
	})
	if c.passed != nil {
		recording = append(recording, "-args")
	}
	files := slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return !namesInput(arg, len(recording) > 0) })
	switch {
	case len(c.args)+len(recording) == 0 && stdinIsRedirected():
		files = []string{"-"}
	case len(files) == 0:
		return nil, nil
	case len(files) < len(c.args):
		return nil, fmt.Errorf("%s is a file to read, but other arguments name code to run; give one kind or the other", files[0])
	case len(recording) > 0:
		return nil, fmt.Errorf("%s is for running code, but %s is a file to read; name a package, or leave the flag out", recording[0], files[0])
	}
	if _, err := c.settings(reading...); err != nil {
		return nil, err
	}
	return files, o.output.check()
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

// readInputs opens each file in turn.
func readInputs(c *call, files []string, read func(name string, r io.Reader) error) error {
	for _, name := range files {
		file := os.Stdin
		if name == "-" {
			name = "standard input"
		} else {
			var err error
			if file, err = os.Open(name); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s does not exist; name a file to read, or a package to run", name)
			} else if err != nil {
				return err
			}
		}
		c.stderr.Status("reading " + name)
		err := read(name, file)
		file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// publish writes a report, which may be of only the part that came before err.
func (o *observeFlags) publish(c *call, r rendering, notes observe.Notes, err error) error {
	if err = errors.Join(err, o.output.write(c, r)); err == nil && notes.Failed {
		return errNo
	}
	return err
}
