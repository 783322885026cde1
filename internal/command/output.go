package command

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/saved"
	"github.com/tare/tare/internal/sys/atomicfile"
)

// An Output is where a report goes, and in what form.
type Output struct {
	Format  string
	Formats []string // those that the command has
	File    string   // empty for standard output
}

// DeclareOutput adds -o, and -format with the formats of every command and any others.
func (f *Flags) DeclareOutput(others ...string) {
	o := &f.Output
	o.Format, o.Formats = "text", append([]string{"text", "markdown", "json", "html"}, others...)
	last := len(o.Formats) - 1
	choices := strings.Join(o.Formats[:last], ", ") + " or " + o.Formats[last]
	f.Func("format", "the `form` of the report: "+choices+" (default text)", func(name string) error {
		if !slices.Contains(o.Formats, name) {
			return errors.New("write " + choices)
		}
		o.Format = name
		if f.rows != nil {
			f.rows.Brief = name == "commit"
		}
		return nil
	})
	f.StringVar(&o.File, "o", "", "write the report to `file` in place of standard output")
}

// DeclareRows adds the flags that say how much of a run to list.
func (f *Flags) DeclareRows(o *report.Options) {
	f.rows = o
	f.BoolVar(&o.All, "v", false, AllRowsUsage+", and the reasons for their methods")
	f.BoolVar(&o.Memory, "benchmem", false, "list bytes and allocations even where they are the same; they are always measured")
}

// AllRowsUsage describes -v.
const AllRowsUsage = "list every row, folding none"

// GuardOutput finds a bad -o before any work is done. It also notes the state of the
// file, so that one that is made or changed while the command runs is not replaced.
func (c *Call) GuardOutput() error {
	if c.Output.File == "" {
		return nil
	}
	c.target = atomicfile.Watch(c.Output.File)
	return c.CheckWritable("-o", c.Output.File)
}

// CheckWritable refuses a file, named by a flag, that cannot be created or that the command might read.
func (c *Call) CheckWritable(flag, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s %s is a folder; name a file", flag, path)
	}
	if _, err := atomicfile.Resolve(path); err != nil && !atomicfile.IsStream(path) {
		return fmt.Errorf("%s %s lies in a folder that does not exist; create it first", flag, path)
	}
	return c.spareInputs(flag, path)
}

// Stream lets write make the report, for one that may be too large to hold.
func (c *Call) Stream(write func(io.Writer) error) error {
	if c.Output.File == "" {
		return write(c.Stdout)
	}
	return c.target.Replace(write)
}

// Write renders a report and puts it where it belongs.
func (c *Call) Write(r report.Rendering) error {
	c.Status("")
	o := c.Output
	colour := o.File == "" && TerminalWidth(c.Stdout) > 0 && os.Getenv("NO_COLOR") == "" // as https://no-color.org asks
	data, err := r.Render(o.Format, c.Secrets, colour)
	if err != nil {
		return err
	}
	if o.File != "" {
		if err = c.target.Replace(atomicfile.Bytes(data)); err != nil {
			err = fmt.Errorf("%w; the report went to standard output", err)
		}
	}
	if o.File == "" || err != nil {
		if _, failed := c.Stdout.Write(data); failed != nil {
			err = fmt.Errorf("write the report: %w", failed)
		}
	}
	for _, w := range r.Warnings {
		c.Warn(w)
	}
	meant := map[string]string{".html": "html", ".json": "json", ".md": "markdown"}[filepath.Ext(o.File)]
	if meant != "" && o.Format == "text" && !c.Given("format") && err == nil {
		c.Warn(result.Diagnostic{Code: "plain-text-file", Message: o.File + " holds plain text", Remedy: "add -format " + meant})
	}
	return err
}

// Save removes the secrets from a run, stores it and returns its path. If it cannot,
// the run gains a warning, since the report is still worth having.
func (c *Call) Save(run *result.Run) (path string) {
	run.Tare = Version()
	run.Hide(c.Secrets)
	if len(run.Benchmarks)+len(run.More) == 0 && run.Shard == nil && run.Explanation == nil {
		return ""
	}
	dir, err := saved.DefaultDir()
	if err == nil {
		path, err = saved.Save(dir, run)
	}
	if err != nil {
		run.Warn("not-saved", "the run was not saved: "+err.Error(), "free some space, or set TARE_RUNS to a folder that you can write")
		return ""
	}
	return path
}

// SayWhere follows the report on a run with the path that Save returned.
func (c *Call) SayWhere(path string) {
	if path != "" {
		c.Say("saved as " + path)
	}
}

// ProfilesDir returns the path of a new folder for profiles, beside the saved runs.
func ProfilesDir() (string, error) {
	runs, err := saved.DefaultDir()
	return filepath.Join(runs, "profiles", fmt.Sprintf("%s-%d", time.Now().UTC().Format(saved.TimeLayout), os.Getpid())), err
}

// Finish writes a report, which may be of only the part that came before err. If nothing
// went wrong, failed makes the answer no.
func (c *Call) Finish(r report.Rendering, failed bool, err error) error {
	err = errors.Join(err, c.Write(r))
	if err == nil && failed {
		return ErrNo
	}
	return err
}
