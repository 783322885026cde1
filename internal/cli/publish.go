package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/report"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/store/saved"
)

// A runOutput is the output of a command whose report is about a result.Run.
type runOutput struct {
	output
	report.Options
}

func (o *runOutput) declare(flags *flag.FlagSet, others ...string) {
	o.output.declare(flags, others...)
	flags.BoolVar(&o.All, "v", false, "list every row, folding none")
	flags.BoolVar(&o.Memory, "benchmem", false, "list bytes and allocations even where they are the same; they are always measured")
}

// rendering returns the report on a run, with what it found of any services.
// If that was saved, path is where.
func (o *runOutput) rendering(r *compare.Report, path string) rendering {
	return rendering{
		document: func() *document.Document { return report.New(r, o.Options) },
		json:     func() any { return report.JSON(r, o.Options, path) },
		others:   map[string]func() ([]byte, error){"bench": func() ([]byte, error) { return report.Bench(r.Run), nil }},
		warnings: r.Run.Warnings,
	}
}

// publish saves a run and writes its report.
func (o *runOutput) publish(c *call, r *compare.Report) error {
	path := save(r.Run)
	err := o.write(c, o.rendering(r, path))
	sayWhere(c, path)
	return err
}

func sayWhere(c *call, path string) {
	if path != "" {
		c.stderr.Say("saved as " + path)
	}
}

// save removes the secrets from a run, stores it and returns its path. If it cannot,
// the run gains a warning, since the report is still worth having.
func save(run *result.Run) (path string) {
	run.Hide(findSecrets(run.Command))
	if len(run.Benchmarks)+len(run.More) == 0 && run.Shard == nil {
		return ""
	}
	dir, err := saved.DefaultDir()
	if err == nil {
		path, err = saved.Save(dir, run)
	}
	if err != nil {
		run.Warnings = append(run.Warnings, result.Diagnostic{
			Message: "the run was not saved: " + err.Error(),
			Remedy:  "free some space, or set TARE_RUNS to a folder that you can write",
		})
		return ""
	}
	return path
}

// profilesDir returns the path of a new folder for profiles, beside the saved runs.
func profilesDir() (string, error) {
	runs, err := saved.DefaultDir()
	return filepath.Join(runs, "profiles", fmt.Sprintf("%s-%d", time.Now().UTC().Format(saved.TimeLayout), os.Getpid())), err
}
