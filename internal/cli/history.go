package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/config"
	"github.com/tare/tare/internal/git"
	"github.com/tare/tare/internal/store/history"
)

// historyStore is the folder at the top of a repository that holds its history.
const historyStore = "tare-history"

func historyCommand() command {
	return command{
		name:    "history",
		usage:   "[show | list | add | run | backfill | note] [flags] [arguments]",
		summary: "keep results by commit, and find steps and drift in them",
		help: `A history is a folder of small files that never change, so it can be committed or
cached, and it merges without conflicts. It is ` + historyStore + ` at the top of the
repository, unless -store names another.

  show [packages]             draw each benchmark, with steps, drift and breaks; the default
  list                        list the runs that it holds
  add [runs]                  keep saved runs, named as for tare report; by default the latest
  run [packages]              measure HEAD together with its base, and keep that
  backfill RANGE [packages]   measure past commits, each together with one reference
  note COMMIT|RUN TEXT        remark on a commit or a run

A change of machine, Go version, method or benchmark is a break, across which
nothing is compared. An interrupted backfill carries on when it is run again.

It exits 0 whatever it finds, 1 if the commit that run measured broke a benchmark,
2 if it could not do what was asked, and 130 if interrupted.

Examples:

  tare history backfill HEAD~30 -bench Encode   the last 30 commits
  tare history backfill v1.0..main -every 10    every tenth
  tare history run                              in CI, after each merge
  tare history run -reference v1.4.0            against a release, so that drift shows sooner
  tare history add                              the latest tare ab or tare run
  tare history note HEAD~3 'new parser'
  tare history                                  every benchmark
  tare history -bench Encode                    one, commit by commit
  tare history -format html -o history.html     one page that needs no network
`,
		setUp: func(flags *flag.FlagSet) action {
			h := new(historyFlags)
			h.declare(flags)
			return h.run
		},
	}
}

type historyFlags struct {
	measureFlags
	store     string
	reference string
	every     int
	unit      string
	last      int
	all       bool
}

func (h *historyFlags) declare(flags *flag.FlagSet) {
	h.measureFlags.declare(flags, false, 10*time.Second)
	flags.Lookup("head").Usage = "the `revision` that run measures, or whose line of commits show judges (default HEAD)"
	flags.Lookup("bench").Usage = "show or measure only benchmarks that match `regexp` (default .)"
	flags.StringVar(&h.store, "store", "", "the `folder` of the history")
	flags.StringVar(&h.reference, "reference", "", "the `revision` that run and backfill measure each commit with")
	flags.Func("every", "backfill only every `n`th commit", countTo(&h.every))
	flags.StringVar(&h.unit, "unit", "", "show only this `unit`")
	flags.Func("last", "show only the latest `n` commits", countTo(&h.last))
	flags.BoolVar(&h.all, "all", false, "judge the commits of every branch as one line")
	flags.Func("tolerance", "the smallest change, in `percent`, to look for (default 2%)", percentTo(&h.Method.Tolerance))
	h.output.output.declare(flags)
	flags.BoolVar(&h.output.All, "v", false, "list every unit and every line")
}

// A historyVerb is one thing that history does.
type historyVerb struct {
	do func(context.Context, *call) error

	// flags lists those that it takes besides -store or, if it measures, those that it does not.
	flags    []string
	measures bool
}

func (h *historyFlags) run(ctx context.Context, c *call) error {
	names := []string{"show", "list", "add", "run", "backfill", "note"}
	verbs := map[string]historyVerb{
		"show":     {do: h.show, flags: []string{"bench", "unit", "last", "all", "head", "tolerance", "format", "o", "v"}},
		"list":     {do: h.list, flags: []string{"format", "o", "v"}},
		"add":      {do: h.add, flags: []string{"note"}},
		"note":     {do: h.annotate},
		"run":      {do: h.measureHead, measures: true, flags: []string{"every", "unit", "last", "all"}},
		"backfill": {do: h.backfill, measures: true, flags: []string{"head", "unit", "last", "all", "note", "test", "run", "vet", "shard", "costs"}},
	}
	name := "show"
	if len(c.args) > 0 && slices.Contains(names, c.args[0]) {
		name, c.args = c.args[0], c.args[1:]
	} else if len(c.args) > 0 && !strings.ContainsAny(c.args[0], "./") {
		return fmt.Errorf("history cannot %q;%s it can %s, and -bench chooses benchmarks", c.args[0], suggest("", c.args[0], names), strings.Join(names, ", "))
	}
	verb := verbs[name]
	for _, f := range flagNames(c.flags) {
		if c.given(f) && f != "store" && slices.Contains(verb.flags, f) == verb.measures {
			return fmt.Errorf("-%s does not apply to tare history %s; leave it out", f, name)
		}
	}
	return verb.do(ctx, c)
}

// A historyPlace is where a history lies, and the repository that it is about.
type historyPlace struct {
	dir      string
	repo     *git.Repo // nil if there is none, and then
	noRepo   error     // why
	settings *config.File
}

// locate finds the history. Call it before tare.toml's defaults are applied.
func (h *historyFlags) locate(ctx context.Context, c *call) (p historyPlace, err error) {
	if c.given("store") && h.store == "" {
		return p, errors.New("-store needs a folder")
	}
	top, settings, err := loadConfig()
	if err != nil {
		return p, err
	}
	p.settings = settings
	p.repo, p.noRepo = git.Open(ctx, top)
	switch {
	case p.noRepo == nil:
		top = p.repo.Root
	case !errors.Is(p.noRepo, git.ErrNoRepository) && !errors.Is(p.noRepo, exec.ErrNotFound):
		return p, p.noRepo
	}
	dir := filepath.Join(top, historyStore)
	for _, d := range settings.Defaults {
		// The file serves many working directories, so its path starts from itself.
		if d.Flag == "store" && len(d.Values) == 1 {
			dir = d.Values[0]
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(filepath.Dir(d.Place), dir)
			}
		}
	}
	p.dir = cmp.Or(h.store, historyRelative(dir))
	return p, nil
}

// historyRelative shortens a path that lies within the working directory.
func historyRelative(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}

// openToWrite reads a history without its readings, and names any damaged files.
func (p historyPlace) openToWrite(ctx context.Context, c *call) (*history.History, error) {
	store, err := history.Open(ctx, p.dir, nil)
	if err != nil {
		return nil, err
	}
	for _, w := range store.Damaged {
		c.stderr.Warn(w)
	}
	return store, nil
}
