package layout

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A linker is the path of a toolchain's own linker, built again with hook/link.go
// laid over it. It puts each function where it is told.
type linker string

//go:embed hook/*.go
var hookFiles embed.FS

// linkerPatches are the calls added to the linker's data.go.
var linkerPatches = []gocmd.Patch{
	{Pattern: `\btext := ctxt\.xdefine\("runtime\.text"`, Replacement: `tareArrange(ctxt); $0`, Count: 1},
	{Pattern: `if ldr\.AttrSubSymbol\(s\) \{\s+return sect, n, va\s+\}`, Replacement: `$0; va = tareAddress(s, va)`, Count: 1},
}

// canFork says that hook/link_fork.go works on this system.
const canFork = runtime.GOOS == "linux" && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")

func linkerFiles() []string {
	if canFork {
		return []string{"link.go", "link_fork.go"}
	}
	return []string{"link.go", "link_once.go"}
}

func linkerKey(g *gocmd.Go) string {
	parts := []string{
		"linker", g.Var("GOVERSION"), g.Var("GOROOT"), g.Var("GOHOSTARCH"), g.Var("GOEXPERIMENT"), fmt.Sprint(linkerPatches),
	}
	for _, name := range linkerFiles() {
		source, _ := hookFiles.ReadFile("hook/" + name)
		parts = append(parts, string(source))
	}
	return cache.Key(parts...)
}

// cachedLinker returns g's linker, and whether it has been built.
func cachedLinker(g *gocmd.Go, store *cache.Cache) (l linker, ok bool) {
	key := linkerKey(g)
	path := filepath.Join(g.Scratch, key+g.Var("GOEXE"))
	_, err := os.Stat(path)
	return linker(path), err == nil || store.Get(key, path)
}

// buildLinker makes the linker that cachedLinker did not find, in several seconds.
func buildLinker(ctx context.Context, g *gocmd.Go, l linker, store *cache.Cache) error {
	built, err := g.BuildTool(ctx, "cmd/link", func(files gocmd.Overlay, goroot string) error {
		ld := filepath.Join(goroot, "src", "cmd", "link", "internal", "ld")
		return errors.Join(files.Patch(filepath.Join(ld, "data.go"), linkerPatches), files.Add(hookFiles, ld, linkerFiles()...))
	})
	if err == nil {
		err = linker(built.Path).prove(ctx, built)
	}
	if err == nil {
		err = os.Rename(built.Path, string(l))
	}
	if err != nil {
		return err
	}
	store.Put(linkerKey(g), string(l))
	return nil
}

// prove has l lay out its own binary, and runs the result. So a release of Go
// that the patches fit only in appearance costs precision, and fails no benchmark.
func (l linker) prove(ctx context.Context, self *gocmd.Binary) error {
	if self.Link == nil {
		return gocmd.ErrNewGo
	}
	a, err := newArranger(l, self, true)
	if err != nil {
		return err
	}
	defer a.stop()
	functions, err := a.survey(ctx)
	if err != nil {
		return err
	}
	// A function that it lacks leaves a gap.
	other := append(slices.Clone(functions), function{name: "gap", kind: functions[0].kind, size: 1000})
	moved, err := a.layout(ctx, newPlan(functions, other), 0, 1, nil)
	if err != nil {
		return err
	}
	return proc.Run(ctx, exec.Command(moved, "-V"))
}
