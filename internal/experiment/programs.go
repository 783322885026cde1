package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/subject/gotest"
	"github.com/tare/tare/internal/subject/program"
	"github.com/tare/tare/internal/sys/awake"
)

// A whole program is a suite with one benchmark, whose operation is one run.

// A CommandLine is a program to measure that tare does not build.
type CommandLine struct {
	Text  string // as the user typed it
	Words []string
}

// findCommands makes the suites of the command lines. Several are rivals if there
// is a side for each. One that runs on copied source does so in each side's copy.
func (j *job) findCommands(ctx context.Context) error {
	j.whole = true
	for i, s := range j.sides {
		if err := j.copySource(ctx, i); err != nil {
			return err
		}
		lines := j.Commands
		if !j.Single && len(lines) > 1 {
			lines = lines[i : i+1]
		}
		for k, line := range lines {
			path, err := lookPath(line.Words[0], s.dir)
			if err != nil {
				return fmt.Errorf("%s cannot be run in %s: %w\n-exec takes a program and its arguments; for a shell's syntax write -exec 'sh -c \"...\"'", line.Words[0], s, err)
			}
			if i == 0 {
				j.suites = append(j.suites, &suite{functions: []string{line.Text}, parts: make([]*part, len(j.sides))})
			}
			j.suites[k].parts[i] = &part{command: &program.Command{Path: path, Args: slices.Concat(line.Words[1:], j.Args), Dir: s.dir}}
		}
	}
	return nil
}

// lookPath finds a program as a shell in dir would.
func lookPath(name, dir string) (string, error) {
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	path, err := exec.LookPath(name)
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		err = failure.Err
	}
	return path, err
}

// chooseMains turns the suites into programs if -main asks for that, or if the
// user named one main package that has no benchmarks.
func (j *job) chooseMains() error {
	isMain := func(s *suite) bool {
		return !slices.ContainsFunc(s.parts, func(p *part) bool { return p != nil && p.pkg.Name != "main" })
	}
	named := j.GuessMain && len(j.Targets) == 1 && !strings.Contains(j.Targets[0], "...") && len(j.names) == 0 && len(j.Rivals) == 0
	j.whole = j.Main || named && isMain(j.suites[0])
	switch {
	case !j.whole && j.Stdin != "":
		return errors.New("-stdin is for whole programs; name one with -main or -exec")
	case !j.whole:
		return nil
	}
	for _, s := range j.suites {
		if !isMain(s) {
			return fmt.Errorf("%s is not a main package; to measure its benchmarks, name it without -main", s.importPath)
		}
		s.functions = []string{path.Base(s.importPath)}
	}
	return nil
}

// preparePrograms builds each program and runs it once, which shows whether it
// works and how long it takes, and warms the system's caches.
func (j *job) preparePrograms(ctx context.Context) error {
	stdin, err := j.input()
	if err != nil {
		return err
	}
	for _, s := range j.suites {
		m, firsts := make(match, len(s.parts)), make([]program.Trial, len(s.parts))
		for i, p := range s.parts {
			if p == nil {
				continue
			}
			if p.command == nil {
				if err := j.buildMain(ctx, i, p); err != nil {
					return err
				}
			}
			p.command.Env, p.command.Stdin, p.command.Timeout = slices.Concat(j.childEnv, j.sides[i].Env), stdin, j.Timeout
			p.leaves = make(map[*result.Benchmark]gotest.Leaf)
			j.Progress.Status("trying " + s.functions[0])
			if m[i], firsts[i], err = tryProgram(ctx, p.command); err != nil {
				return err
			}
		}
		s.listed = true
		j.addBenchmarks(s, m)
		for _, b := range s.benchmarks {
			b.Name = s.functions[0]
			j.noteFirstRuns(b, firsts)
		}
	}
	return nil
}

func (j *job) buildMain(ctx context.Context, i int, p *part) error {
	j.Progress.Status("building " + p.pkg.ImportPath)
	if j.recording {
		if err := p.goCmd.HookRecorder(ctx, p.pkg); err != nil {
			return fmt.Errorf("prepare %s to record: %w", p.goCmd.Version, err)
		}
	}
	start := awake.Now()
	binary, err := p.goCmd.BuildMain(ctx, p.pkg)
	if err != nil {
		return j.buildError(i, err)
	}
	j.sides[i].BuildSeconds += awake.Since(start).Seconds()
	j.adopt(i, p, binary)
	// Every side runs where the user is, so that paths in arguments mean the same files.
	p.command = &program.Command{Path: binary.Path, Args: j.Args, Dir: j.Dir}
	return nil
}

// tryProgram gives a program its first run, and sets c.Daemon by that.
func tryProgram(ctx context.Context, c *program.Command) (gotest.Leaf, program.Trial, error) {
	leaf := gotest.Leaf{Name: filepath.Base(c.Path), Outcome: result.Outcome{State: result.Runs}, Procs: runtime.GOMAXPROCS(0)}
	suspended := awake.Suspended()
	first, err := c.Try(ctx)
	if awake.Suspended() != suspended && ctx.Err() == nil {
		return tryProgram(ctx, c)
	}
	if outcome, ok := errors.AsType[*result.Outcome](err); ok {
		leaf.Outcome = *outcome
		return leaf, first, nil
	}
	if err == nil {
		leaf.Cost, leaf.Timed, c.Daemon = first.Wall, first.Wall, first.Daemon
	}
	return leaf, first, err
}

// input returns the file that every run of a program reads, if any. What can be
// read only once, such as a pipe, is copied to one.
func (j *job) input() (string, error) {
	if j.Stdin == "" {
		return "", nil
	}
	source := os.Stdin
	if j.Stdin != "-" {
		var err error
		if source, err = os.Open(j.Stdin); err != nil {
			return "", fmt.Errorf("-stdin: %w; name a file, or - for tare's own input", err)
		}
		defer source.Close()
		if info, err := source.Stat(); err == nil && (info.Mode().IsRegular() || j.Stdin == os.DevNull) {
			return filepath.Abs(j.Stdin)
		}
	}
	copied, err := os.Create(filepath.Join(j.scratch, "stdin"))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(copied, source)
	if err = cmp.Or(err, copied.Close()); err != nil {
		return "", fmt.Errorf("-stdin: %w", err)
	}
	return copied.Name(), nil
}

// programGroup returns the one group of a program's suite.
func (j *job) programGroup(s *suite) measure.Group {
	g := measure.Group{Subjects: make([]measure.Subject, len(s.parts)), Whole: true, NoSharing: "it is a whole program"}
	if len(j.Commands) == 0 {
		s.layouts = j.match(s)
	}
	g.Layouts = s.layouts != nil
	for i, p := range s.parts {
		if p != nil {
			g.Subjects[i] = programSubject{part: p, layouts: s.layouts, setProcs: len(j.CPU) > 0}
		}
	}
	return g
}

// A programSubject presents one side's program to the engine.
type programSubject struct {
	*part
	layouts  *gotest.Match
	setProcs bool
}

func (s programSubject) Open(ctx context.Context, how measure.Opening, _ []*result.Benchmark) (measure.Process, error) {
	p := programProcess{*s.command, s.setProcs}
	if how.Layout != 0 {
		binary, err := s.layouts.Layout(ctx, s.binary, how.Layout)
		if err != nil {
			return nil, err
		}
		p.command.Path = binary.Path
	}
	return p, nil
}

type programProcess struct {
	command  program.Command
	setProcs bool
}

func (programProcess) Seek(context.Context, *result.Benchmark) error { return nil }

func (programProcess) Close(context.Context) {}

func (p programProcess) Run(ctx context.Context, b *result.Benchmark, request result.Request) (*result.Sample, error) {
	return p.at(b).Run(ctx, request.N)
}

// at returns the command for b's GOMAXPROCS.
func (p programProcess) at(b *result.Benchmark) program.Command {
	if p.setProcs {
		p.command.Env = append(slices.Clone(p.command.Env), fmt.Sprint("GOMAXPROCS=", b.Procs))
	}
	return p.command
}
