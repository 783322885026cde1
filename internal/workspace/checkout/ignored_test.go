package checkout

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/git/gittest"
	"github.com/tare/tare/internal/sys/fspath"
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
	for _, name := range []string{"testdata/small", "testdata/big"} {
		if _, err := os.Stat(name); err != nil { t.Error(err) }
	}
}`,
	})
	repo.Remove("was_gen.go")
	repo.Commit("two", files{".gitignore": "*_gen.go\n*.bin\ngen/\nweb/\ntestdata/*\ncorpus\nnode_modules\n", "cache/c.go": pkg("cache")})
	big := strings.Repeat("x", testLimit/4+1)
	repo.Write(files{
		"a_gen.go": pkg("m"), "was_gen.go": "package m // ignored\n", "cache/c_gen.go": pkg("cache"),
		"gen/pb/p.go": pkg("pb"), "gen/big": strings.Repeat(big, 4),
		"web/dist/app.js": big, "web/node_modules/x/x.js": "", "model.bin": strings.Repeat(big, 4),
		"testdata/small": "small", "testdata/big": big, "corpus/big": strings.Repeat(big, 3), "corpus/small": "small",
		"node_modules/x/x.js": "",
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
	for name, copied := range map[string]bool{
		"model.bin": true, "web/dist/app.js": true, "testdata/big": true, "node_modules/x/x.js": true,
		"gen/big": false, "corpus": false, "corpus/small": false,
	} {
		if text, ok := got[name]; ok != copied || strings.HasPrefix(text, "-> ") {
			t.Errorf("%s: got %.40q, want copied = %v", name, text, copied)
		}
	}
	wantList(t, "LeftOut", base.LeftOut, "corpus", "gen/big")
	wantList(t, "Borrowed", base.Borrowed, "a_gen.go", "gen/pb/p.go", "model.bin", "web/dist/app.js")
}

func wantList(t *testing.T, name string, got []string, want ...string) {
	t.Helper()
	got = slices.Sorted(slices.Values(got))
	if filepath.ToSlash(strings.Join(got, " ")) != strings.Join(want, " ") {
		t.Errorf("%s = %q, want %q", name, got, want)
	}
}

func TestNoPathLeadsToTheUsersFiles(t *testing.T) {
	top, repo := setup(t)
	top.Write(files{"data/file": "mine", "lib/go.mod": mod("lib"), "lib/file": "mine"})
	top.Link("data/back", repo.Join("file"))
	top.Link("door", repo.Path)
	repo.Link("absolute", repo.Join("file"))
	repo.Link("outside", "../data")
	repo.Link("through", top.Join("door/file"))
	repo.Link("above", "..")
	repo.Link("dangling", top.Join("data/new"))
	repo.Commit("one", files{".gitignore": "ignored\n", "go.mod": mod("m", dep("lib", "../lib")), "file": "mine"})
	repo.Write(files{"ignored/file": "mine"})
	repo.Link("ignored/link", repo.Join("file"))
	repo.Link("ignored/far", "../../data/file")
	if err := os.Link(repo.Join("file"), repo.Join("ignored/hard")); err != nil {
		t.Fatal(err)
	}
	top.Freeze()
	for _, rev := range []string{"HEAD", ""} {
		root := side(t, repo, rev).Root
		names := []string{
			"absolute", "outside/file", "outside/back", "through", "above/repo/file", "../lib/file",
			"ignored/file", "ignored/link", "ignored/far", "ignored/hard",
		}
		for _, name := range names {
			if text, err := os.ReadFile(filepath.Join(root, name)); string(text) != "mine" {
				t.Errorf("%s holds %q, %v", name, text, err)
			}
		}
		for _, name := range append(names, "dangling") {
			if err := os.WriteFile(filepath.Join(root, name), []byte("a benchmark's"), 0o666); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestGoTreeIsItsOwnToolchain(t *testing.T) {
	_, repo := setup(t)
	repo.Commit("one", files{".gitignore": "/pkg\nz*.go\n", "src/go.mod": "module std\n", "src/runtime/r.go": ""})
	repo.Write(files{"pkg/tool/compile": strings.Repeat("x", testLimit+1), "src/runtime/zversion.go": ""})
	tree := side(t, repo, "HEAD")
	if !slices.Contains(tree.Env, "GOROOT="+tree.Root) || !fspath.Exists(filepath.Join(tree.Root, "src/runtime/zversion.go")) {
		t.Errorf("got %+v", tree)
	}
	wantList(t, "LeftOut", tree.LeftOut)
	wantList(t, "Borrowed", tree.Borrowed)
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
	wantList(t, "Vendors", old.Vendors, ".")
	wantList(t, "Vendors", side(t, repo, "HEAD").Vendors)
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
	wantList(t, "Vendors", side(t, repo, "HEAD").Vendors, ".")
}

func TestTargetStandsInForLink(t *testing.T) {
	top := gittest.New(t)
	top.Write(files{"repo/go.mod": mod("m"), "data/a.txt": "a", "data/deep/b.go": "package b"})
	top.Link("repo/folder", "../data")
	top.Link("repo/file", "../data/a.txt")
	top.Link("repo/broken", "../absent")
	top.Link("repo/loop", "..")
	l, err := newLayout(top.Join("repo"), top.Join("repo"), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	b := &builder{layout: l, embeds: embedIndex{layout: l}, room: testLimit}
	for _, name := range []string{"folder", "file", "broken", "loop"} {
		if err := b.copyTarget(t.Context(), filepath.Join(l.root, name), false); err != nil {
			t.Fatal(err)
		}
	}
	if err := b.supplyRest(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := files{"folder/a.txt": "a", "folder/deep/b.go": "package b", "file": "a"}
	if got := gittest.At(t, l.copyOf(l.root)).Read(); !maps.Equal(got, want) {
		t.Errorf("the copy has %q, want %q", got, want)
	}
}
