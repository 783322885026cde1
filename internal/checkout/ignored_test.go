package checkout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tare/tare/internal/git/gittest"
)

func TestIgnoredFiles(t *testing.T) {
	top, repo := setup(t)
	repo.Commit("one", files{
		"go.mod":     mod("m"),
		"a.go":       pkg("m", "m/gen/pb") + "import \"embed\"\n//go:embed \"web/dist\" *.bin\nvar f embed.FS\n",
		"was_gen.go": "package m // tracked\n",
		"a_test.go": `package m
import ("os"; "testing")
func TestData(t *testing.T) {
	for _, name := range []string{"testdata/small", "testdata/big", "corpus/big"} {
		if _, err := os.Stat(name); err != nil { t.Error(err) }
	}
}`,
	})
	repo.Remove("was_gen.go")
	repo.Commit("two", files{".gitignore": "*_gen.go\n*.bin\ngen/\nweb/\ntestdata/*\ncorpus\nnode_modules\n", "cache/c.go": pkg("cache")})
	big := strings.Repeat("x", smallFile+1)
	repo.Write(files{
		"a_gen.go": pkg("m"), "was_gen.go": "package m // ignored\n", "cache/c_gen.go": pkg("cache"),
		"gen/pb/p.go": pkg("pb"), "gen/big": strings.Repeat(big, 8),
		"web/dist/app.js": big, "web/node_modules/x/x.js": "", "model.bin": big,
		"testdata/small": "small", "testdata/big": big, "corpus/big": strings.Repeat(big, 8),
		"node_modules/x/x.go": pkg("x"),
	})
	top.Freeze()

	base, head := side(t, repo, "HEAD~"), side(t, repo, "")
	wantBuild(t, base, "m/a.go", "m/a_gen.go", "m/gen/pb/p.go", "m/was_gen.go")
	wantBuild(t, head, "m/a.go", "m/a_gen.go", "m/cache/c.go", "m/cache/c_gen.go", "m/gen/pb/p.go", "m/was_gen.go")
	runGo(t, base, "test", "-vet=off", ".")

	got := gittest.At(t, base.Root).Read()
	if !strings.Contains(got["was_gen.go"], "tracked") {
		t.Errorf("an ignored file replaced a tracked one: %q", got["was_gen.go"])
	}
	for name, linked := range map[string]bool{
		"a_gen.go": false, "testdata/small": false, "model.bin": false, "web/dist/app.js": false,
		"testdata/big": true, "gen/big": true, "corpus": true, "node_modules": true, "web/node_modules": true,
	} {
		if text, ok := got[name]; !ok || strings.HasPrefix(text, "-> ") != linked {
			t.Errorf("%s: got %.40q, want linked = %v", name, text, linked)
		}
	}
}

func TestIgnoredVendor(t *testing.T) {
	top, repo := setup(t)
	repo.Commit("one", files{".gitignore": "vendor/\n", "go.mod": mod("m"), "a.go": pkg("m")})
	repo.Commit("two", files{"go.mod": mod("m", "require example.com/v v1.0.0"), "a.go": pkg("m", "v")})
	repo.Write(files{
		"vendor/modules.txt":        "# example.com/v v1.0.0\n## explicit; go 1.22\nexample.com/v\n",
		"vendor/example.com/v/v.go": pkg("v"),
	})
	top.Freeze()
	wantBuild(t, side(t, repo, ""), "m/a.go", "v/v.go")
	wantBuild(t, side(t, repo, "HEAD"), "m/a.go", "v/v.go")
	old := side(t, repo, "HEAD~")
	wantBuild(t, old, "m/a.go")
	wantNote(t, old, "vendor")
}

func TestNothingIsWrittenThroughLinks(t *testing.T) {
	top, repo := setup(t)
	top.Write(files{"elsewhere/keep": ""})
	repo.Link("dir", top.Join("elsewhere"))
	repo.Commit("one", files{".gitignore": "*.out\n"})
	repo.Remove("dir")
	repo.Write(files{"dir/x.out": ""})
	top.Freeze()
	side(t, repo, "HEAD")
}

func TestCopyInsideRepository(t *testing.T) {
	_, repo := setup(t)
	repo.Commit("one", files{".gitignore": "tmp\n", "go.mod": mod("m"), "a.go": pkg("m")})
	for _, rev := range []string{"HEAD", ""} {
		tree := sideIn(t, repo, rev, repo.Join("tmp/side"+rev))
		wantBuild(t, tree, "m/a.go")
		if _, err := os.Lstat(filepath.Join(tree.Root, "tmp")); err == nil {
			t.Error("the copy holds the folder of copies")
		}
	}
}

func TestIgnoredVendorOfOwnCode(t *testing.T) {
	_, repo := setup(t)
	repo.Commit("one", files{
		".gitignore": "vendor/\n", "go.mod": mod("m", dep("lib", "./lib")), "a.go": pkg("m", "lib"),
		"lib/go.mod": mod("lib"), "lib/l.go": pkg("lib"),
	})
	runGo(t, Tree{Dir: repo.Path}, "mod", "vendor")
	wantNote(t, side(t, repo, "HEAD"), "not measured")
}
