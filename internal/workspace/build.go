package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A Hook says what tare adds to the binaries that it builds.
type Hook int

// The hooks.
const (
	NoHook    Hook = iota // they are as the go command builds them
	Sampling              // one process of a test binary serves many samples
	Recording             // and test binaries and programs can write profiles and traces
)

// Build builds a suite of Benchmarks or Programs on every side that has anything to run.
// Every call must name the same hook.
func (w *Workspace) Build(ctx context.Context, s *Suite, hook Hook) error {
	if w.Found == Programs {
		return w.buildPrograms(ctx, s, hook)
	}
	w.Progress.Status("building " + s.ImportPath)
	parts := slices.DeleteFunc(s.present(), func(p *Part) bool { return p.Go == nil })
	for _, p := range parts {
		w.addHook(ctx, p.Go, hook)
	}
	// Heads come first, so that none is grafted unless it compiles.
	for _, p := range slices.Backward(parts) {
		if err := w.graft(ctx, s, p); err != nil {
			return p.Side.buildError(err)
		}
		if len(p.Functions) == 0 {
			continue
		}
		if err := w.build(ctx, p, p.Go.Build); err != nil {
			return err
		}
	}
	return nil
}

// addHook makes g's test binaries carry the hook, or warns that they cannot.
func (w *Workspace) addHook(ctx context.Context, g *gocmd.Go, hook Hook) {
	if hook == NoHook || slices.Contains(w.hooked, g) {
		return
	}
	var err error
	switch {
	case slices.ContainsFunc(w.hooked, g.HookLike):
	case hook == Recording:
		err = g.HookRecorder(ctx)
	default:
		err = g.Hook(ctx)
	}
	w.hooked = append(w.hooked, g)
	if err != nil && ctx.Err() == nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		w.Run.Warn("no-hook", fmt.Sprintf("with %s, samples are slower and allocations are rounded down: %s", g.Version, reason),
			"upgrade tare if that Go is newer than it; -plain asks for this method and gives no warning")
	}
}

func (w *Workspace) buildPrograms(ctx context.Context, s *Suite, hook Hook) error {
	for _, p := range s.present() {
		if p.Command != nil {
			continue
		}
		w.Progress.Status("building " + p.Package.ImportPath)
		if hook == Recording {
			if err := p.Go.HookRecorder(ctx, p.Package); err != nil {
				return fmt.Errorf("prepare %s to record: %w", p.Go.Version, err)
			}
		}
		if err := w.build(ctx, p, p.Go.BuildMain); err != nil {
			return err
		}
		// Every side runs where the user is, so that paths in arguments mean the same files.
		p.Command = &Command{Path: p.Binary.Path, Args: w.Args, Dir: w.Dir}
	}
	return nil
}

// BuildServices builds every suite of Services, with one more source file that only the go command sees.
func (w *Workspace) BuildServices(ctx context.Context, extra []byte) error {
	for _, s := range w.Suites {
		for _, p := range s.present() {
			if err := w.buildService(ctx, p, extra); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Workspace) buildService(ctx context.Context, p *Part, extra []byte) error {
	switch {
	case p.Package.Name != "main":
		return fmt.Errorf("%s is not a main package in %s; name the one that starts the service", p.Package.ImportPath, p.Side)
	case slices.ContainsFunc(p.Go.Flags, func(flag string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), "overlay") }):
		return errors.New("tare needs the go command's -overlay for its probe; leave that flag out")
	}
	w.Progress.Status("building " + p.Package.ImportPath)
	files := gocmd.Overlay{filepath.Join(p.Package.Dir, "zz_tare.go"): extra}
	return w.build(ctx, p, func(ctx context.Context, main gocmd.Package) (*gocmd.Binary, error) {
		return p.Go.BuildMainWith(ctx, main, files)
	})
}

// build gives p the binary that compile makes of its package.
func (w *Workspace) build(ctx context.Context, p *Part, compile func(context.Context, gocmd.Package) (*gocmd.Binary, error)) error {
	start := awake.Now()
	binary, err := compile(ctx, p.Package)
	if err != nil {
		return p.Side.buildError(err)
	}
	p.Side.BuildSeconds += awake.Since(start).Seconds()
	w.adopt(p, binary)
	return nil
}

// adopt makes binary the one that p runs.
func (w *Workspace) adopt(p *Part, binary *gocmd.Binary) {
	binary.Args, binary.Timeout = w.Args, w.Timeout
	p.Binary = binary
	p.Side.Go = binary.GoVersion
	p.Side.BinaryBytes += binary.Size
}

// A BuildError is a side that the go command, or the command of -prepare, cannot build.
type BuildError struct {
	Side   int    // an index of Sides, or their number for GraftFrom
	Output string // what the command printed, with the user's own paths

	summary string
}

func (e *BuildError) Error() string { return strings.TrimSpace(e.summary + "\n" + e.Output) }

// Is matches what the command's output does, such as a full disk.
func (e *BuildError) Is(target error) bool {
	return errors.Is(&gocmd.CommandError{Output: e.Output}, target)
}

// buildError turns a complaint of the go command into a BuildError. Other errors pass through.
func (s *Side) buildError(err error) error {
	failure, ok := errors.AsType[*gocmd.CommandError](err)
	if !ok {
		return err
	}
	remedy := "mend that, or leave the package out"
	switch {
	case s.trouble != "":
		remedy = s.trouble + ", so mend that, or give -prepare a command that makes its ignored sources"
	case s.isBase() && s.commit != nil:
		remedy = "choose another revision with -base, or leave the package out"
	}
	summary := s.Describe() + " does not build; " + remedy + ":"
	return &BuildError{Side: s.index, Output: s.OwnPaths(failure.Output), summary: summary}
}
