package layout

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/workspace/gocmd"
)

func TestMatchedLayouts(t *testing.T) {
	exerciseMatch(t)
}

// TestOtherReleases takes the releases that its namesake in package benchmark does. Each
// one's linker takes a while to build, and is tried only with TARE_CI_RELEASES.
func TestOtherReleases(t *testing.T) {
	toolchain := os.Getenv("TARE_TEST_TOOLCHAIN")
	if toolchain == "" || os.Getenv("TARE_CI_RELEASES") == "" {
		t.Skip("needs TARE_CI_RELEASES, TARE_TEST_GOROOTS and TARE_TEST_TOOLCHAIN")
	}
	t.Run(toolchain, func(t *testing.T) { exerciseMatch(t, "GOTOOLCHAIN="+toolchain) })
	for _, root := range filepath.SplitList(os.Getenv("TARE_TEST_GOROOTS")) {
		t.Run(filepath.Base(root), func(t *testing.T) {
			t.Setenv("PATH", filepath.Join(root, "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
			t.Setenv("GOROOT", "")
			exerciseMatch(t, "GOTOOLCHAIN=local")
		})
	}
}

// exerciseMatch links a binary, and one that has a function more, in several layouts.
func exerciseMatch(t *testing.T, env ...string) {
	dir, _ := filepath.Abs("testdata/where")
	g, err := gocmd.Open(t.Context(), gocmd.Settings{Dir: dir, Env: env, Scratch: t.TempDir()})
	if err == nil {
		err = g.Hook(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	if !g.AtLeast("go1.23") {
		t.Skip(g.Version, "cannot link in other layouts")
	}
	base, errBase := g.Build(t.Context(), gocmd.Package{ImportPath: ".", Dir: dir})
	g.Flags = []string{"-tags=extra"}
	head, errHead := g.Build(t.Context(), gocmd.Package{ImportPath: ".", Dir: dir})
	if err := errors.Join(errBase, errHead); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TARE_CACHE", t.TempDir())
	store, err := cache.Open()
	if err != nil {
		t.Fatal(err)
	}
	var built int
	seen := make(map[string]bool)
	// The second time the linker is at hand, and may not stay between layouts.
	for _, test := range []struct {
		patience int
		memory   uint64
		seeds    []int
	}{{1, 1 << 40, []int{1, 2, 3}}, {9, 0, []int{4, 5}}} {
		m := &Match{
			Binaries: []*gocmd.Binary{base, head}, Cache: store, Patience: test.patience, Memory: test.memory,
			Building: func(string) { built++ }, Failed: func(err error) { t.Fatal(err) },
		}
		defer m.Close()
		for _, seed := range test.seeds {
			var places []string
			for _, b := range m.Binaries {
				moved, err := m.Layout(t.Context(), b, seed)
				if err != nil {
					t.Fatal(err)
				}
				out, err := exec.Command(moved, "-test.bench=Where", "-test.benchtime=1x").Output()
				if err != nil {
					t.Fatal(err)
				}
				places = append(places, regexp.MustCompile(`(?m)^at \w+`).FindString(string(out)))
			}
			if matched := places[0] == places[1]; matched != (seed > 1) || seen[places[0]] {
				t.Errorf("seed %d puts a function %q, after %v", seed, places, seen)
			}
			seen[places[0]] = true
		}
		if a := m.arrangers[0]; a.forks != (canFork && test.memory > 0) || a.forks != (a.tree != nil) {
			t.Errorf("with %d bytes to spare, the linker forks: %t, and stays: %t", test.memory, a.forks, a.tree != nil)
		}
	}
	if built != 1 {
		t.Errorf("the linker was built %d times", built)
	}
}
