package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/subject/drive"
	"github.com/tare/tare/internal/subject/service"
	"github.com/tare/tare/internal/sys/fspath"
	"github.com/tare/tare/internal/sys/proc"
)

// A local is the test binary as its own host, under plain go test.
type local struct {
	b        *testing.B
	dir      string // of the test's package
	runtime  service.Runtime
	stack    *service.Stack
	measured []*service.Process
}

// folderCleaner removes the servers' folders, which may hold secrets, if the test binary dies.
var folderCleaner = proc.Mode{Name: "tare-folder-clean", Main: func(args []string) int {
	proc.AwaitParent()
	time.Sleep(time.Second) // for the servers to be killed, and write no more
	_ = os.RemoveAll(args[0])
	return 0
}}

func newLocal(b *testing.B) (host, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	l := &local{b: b, dir: dir}
	l.runtime.Progress = func(line string) { fmt.Fprintln(os.Stderr, line) }
	scratch, err := os.MkdirTemp("", "tare-scenario")
	if err != nil {
		return nil, err
	}
	dismiss, err := proc.Guard(folderCleaner, scratch)
	if err != nil {
		return nil, err
	}
	b.Cleanup(func() {
		_ = os.RemoveAll(scratch) // it is among the temporary files
		dismiss()
	})
	l.stack, err = l.runtime.NewStack(b.Context(), nil, scratch, map[string]string{"root": dir, "source": dir})
	if err != nil {
		return nil, err
	}
	b.Cleanup(func() {
		l.stack.Stop()
		if err := l.runtime.Close(); err != nil {
			b.Log(err)
		}
	})
	return l, nil
}

func (l *local) alive() context.Context { return l.stack.Alive }

func (l *local) addr(port string) (string, error) { return l.stack.HostAddr(port) }

func (l *local) start(start drive.Start) (fresh bool, err error) {
	plan := start.Plan
	plan.Dir = l.dir
	l.runtime.NoteSecrets(plan)
	if start.Package != "" {
		if err := l.buildFor(&plan, start.Package); err != nil {
			return false, err
		}
	}
	if err := l.stack.Start(plan); err != nil {
		return false, err
	}
	if start.Package != "" && !start.Shared {
		l.measured = append(l.measured, l.stack.Servers[len(l.stack.Servers)-1])
	}
	return true, nil
}

// buildFor makes a package the plan's program, and the host's build of it {{binary}}.
func (l *local) buildFor(plan *service.Plan, pkg string) error {
	native := filepath.Join(l.stack.Dir, "bin", plan.Name)
	if runtime.GOOS == "windows" {
		native += ".exe"
	}
	l.stack.Values["binary"] = native
	err := l.build(pkg, native, nil)
	if !plan.Container {
		return err
	}
	// Code that only builds for Linux still runs in its container.
	env, err := l.runtime.BuildEnv(l.b.Context())
	if err != nil {
		return err
	}
	plan.Run[0], plan.Tree = native+"-contained", fspath.Nearest(l.dir, "go.mod")
	return l.build(pkg, plan.Run[0], env)
}

// build builds a main package with the tags of the test binary.
func (l *local) build(pkg, path string, env []string) error {
	cmd := exec.CommandContext(l.b.Context(), "go", "build", "-buildmode=exe", "-o", path)
	cmd.Env = append(cmd.Environ(), env...)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "-tags" {
				cmd.Args = append(cmd.Args, "-tags="+setting.Value)
			}
		}
	}
	if strings.HasPrefix(pkg, ".") || filepath.IsAbs(pkg) {
		cmd.Dir = pkg // which may lie in another module
	} else {
		cmd.Args = append(cmd.Args, "--", pkg)
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return nil
}

// explain prefers the death of a server to whatever error that led to, and otherwise adds the logs of the services.
func (l *local) explain(err error) error {
	if _, told := errors.AsType[*service.Failure](err); !told {
		err = cmp.Or(l.stack.DiedJustNow(""), fmt.Errorf("%w%s", err, service.Logs(l.stack.Servers)))
	}
	return errors.New(l.runtime.Scrub(err.Error()))
}

// holdVariable asks for the servers to be left running, for a person to explore.
const holdVariable = "TARE_HOLD"

func (l *local) run(load drive.Load, op Operation) error {
	if err := l.runtime.Unconfined(); err != nil {
		l.b.Logf("the limits were not applied, but for GOMAXPROCS: %v", err)
	}
	if hold := os.Getenv(holdVariable); hold != "" && hold != "0" {
		return l.hold()
	}
	return l.measure(load, op)
}

func (l *local) hold() error {
	interrupted, stop := signal.NotifyContext(l.stack.Alive, os.Interrupt)
	defer stop()
	var listing strings.Builder
	l.stack.List(&listing, l.b.Name())
	if err := l.runtime.Tabulate(os.Stdout, listing.String()); err != nil {
		return err
	}
	fmt.Println("it is running; Ctrl-C stops it")
	<-interrupted.Done()
	if err := l.stack.Died(""); err != nil {
		return err
	}
	l.b.Skipf("%s was set, so it measured nothing", holdVariable)
	return nil
}
