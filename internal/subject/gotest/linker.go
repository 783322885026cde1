package gotest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/sys/proc"
)

// A linker is the path of a toolchain's own linker, built again with hook/link.go
// laid over it. It puts each function where it is told.
type linker string

// linkerPatches are the calls added to the linker's data.go.
var linkerPatches = []patch{
	{`\btext := ctxt\.xdefine\("runtime\.text"`, `tareArrange(ctxt); $0`, 1},
	{`if ldr\.AttrSubSymbol\(s\) \{\s+return sect, n, va\s+\}`, `$0; va = tareAddress(s, va)`, 1},
}

// canFork says that hook/link_fork.go works on this system.
const canFork = runtime.GOOS == "linux" && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")

func linkerFiles() []string {
	if canFork {
		return []string{"link.go", "link_fork.go"}
	}
	return []string{"link.go", "link_once.go"}
}

func (g *Go) linkerKey() string {
	parts := []string{"linker", g.vars["GOVERSION"], g.vars["GOROOT"], g.vars["GOHOSTARCH"], g.vars["GOEXPERIMENT"], fmt.Sprint(linkerPatches)}
	for _, name := range linkerFiles() {
		source, _ := hookFiles.ReadFile("hook/" + name)
		parts = append(parts, string(source))
	}
	return cache.Key(parts...)
}

// cachedLinker returns g's linker, and whether it has been built.
func (g *Go) cachedLinker(store *cache.Cache) (l linker, ok bool) {
	key := g.linkerKey()
	path := filepath.Join(g.Scratch, key+g.vars["GOEXE"])
	_, err := os.Stat(path)
	return linker(path), err == nil || store.Get(key, path)
}

// buildLinker makes the linker that cachedLinker did not find, in several seconds.
func (g *Go) buildLinker(ctx context.Context, l linker, store *cache.Cache) error {
	// The side's flags are for the code under test.
	tool := *g
	tool.Flags = []string{"-gcflags=cmd/...=-dwarf=false", "-ldflags=-s -w"}
	tool.Env = slices.Concat(g.Env, []string{"GOFLAGS=-buildvcs=false", "GOOS=" + g.vars["GOHOSTOS"], "GOARCH=" + g.vars["GOHOSTARCH"], "GOGC=400"})
	tool.vars = maps.Clone(g.vars)
	tool.vars["GOOS"], tool.vars["GOARCH"] = g.vars["GOHOSTOS"], g.vars["GOHOSTARCH"]
	goroot, err := tool.overlayRoot()
	if err != nil {
		return err
	}
	files, ld := make(overlay), filepath.Join(goroot, "src", "cmd", "link", "internal", "ld")
	if err := errors.Join(files.patch(filepath.Join(ld, "data.go"), linkerPatches), files.add(ld, linkerFiles()...)); err != nil {
		return err
	}
	if tool.overlay, err = files.write(g.Scratch); err != nil {
		return err
	}
	built, err := tool.BuildMain(ctx, Package{ImportPath: "cmd/link"})
	if err == nil {
		err = linker(built.Path).prove(ctx, built)
	}
	if err == nil {
		err = os.Rename(built.Path, string(l))
	}
	if err != nil {
		return err
	}
	store.Put(g.linkerKey(), string(l))
	return nil
}

// prove has l lay out its own binary, and runs the result. So a release of Go
// that the patches fit only in appearance costs precision, and fails no benchmark.
func (l linker) prove(ctx context.Context, self *Binary) error {
	if self.link == nil {
		return errNewGo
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
	return proc.Run(ctx, exec.Command(moved.Path, "-V"))
}
