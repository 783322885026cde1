package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tare/tare/internal/atomicfile"
	"github.com/tare/tare/internal/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/result"
)

// An output is where a report goes, and in what form.
type output struct {
	report.Options
	format string
	file   string // empty for standard output
}

func formats() []string { return []string{"text", "markdown", "json"} }

func (o *output) declare(flags *flag.FlagSet) {
	o.format = "text"
	flags.Func("format", "write the report as `text`, markdown or json (default text)", func(text string) error {
		if o.format = text; !slices.Contains(formats(), text) {
			return errors.New("write text, markdown or json")
		}
		return nil
	})
	flags.StringVar(&o.file, "o", "", "write the report to `file` in place of standard output")
	flags.BoolVar(&o.All, "v", false, "list every row, folding none")
	flags.BoolVar(&o.Memory, "benchmem", false, "list bytes and allocations even where they are the same; they are always measured")
}

// check finds a bad -o before anything is measured.
func (o *output) check() error {
	if o.file == "" {
		return nil
	}
	if info, err := os.Stat(o.file); err == nil && info.IsDir() {
		return fmt.Errorf("-o %s is a folder; name a file", o.file)
	}
	if info, err := os.Stat(filepath.Dir(o.file)); err != nil || !info.IsDir() {
		return fmt.Errorf("-o %s lies in a folder that does not exist; create it first", o.file)
	}
	return nil
}

// publish saves a run and writes its report.
func (o *output) publish(c *call, r *compare.Report) error {
	saved := save(r.Run)
	c.stderr.Status("")

	var data []byte
	var err error
	switch o.format {
	case "json":
		data, err = report.JSON(r, saved)
	case "markdown":
		data = report.Markdown(report.New(r, o.Options))
	default:
		data = report.Text(report.New(r, o.Options), o.file == "" && wantsColour(c.stdout))
	}
	if o.file != "" && err == nil {
		if err = atomicfile.Write(o.file, data); err != nil {
			err = fmt.Errorf("%w; the report went to standard output instead", err)
		}
	}
	if o.file == "" || err != nil {
		if _, failed := c.stdout.Write(data); failed != nil {
			err = fmt.Errorf("write the report: %w", failed)
		}
	}

	for _, w := range r.Run.Warnings {
		c.stderr.Say(fmt.Sprintf("warning: %s\n         %s", w.Message, w.Remedy))
	}
	if saved != "" {
		c.stderr.Say("saved as " + saved)
	}
	return err
}

// save stores a run and returns its path. If it cannot, the run gains a warning,
// since the report is still worth having.
func save(run *result.Run) (path string) {
	if len(run.Benchmarks) == 0 {
		return ""
	}
	dir, err := result.DefaultDir()
	if err == nil {
		path, err = result.Save(dir, run)
	}
	if err != nil {
		run.Warnings = append(run.Warnings, result.Warning{
			Message: "the run was not saved: " + err.Error(),
			Remedy:  "free some space, or set TARE_RUNS to a folder that you can write",
		})
		return ""
	}
	return path
}
