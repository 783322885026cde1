package checkout

import "testing"

func TestWorkspaceInRepository(t *testing.T) {
	for _, state := range []string{"tracked", "ignored", "untracked"} {
		t.Run(state, func(t *testing.T) {
			top, repo := setup(t)
			switch state {
			case "tracked":
				repo.Write(files{"go.work": "go 1.22\nuse (\n./a\n./b\n../out\n)\n"})
			case "ignored":
				repo.Write(files{".gitignore": "go.work\n"})
			}
			top.Write(files{"out/go.mod": mod("out"), "out/o.go": pkg("out")})
			repo.Commit("one", files{"a/go.mod": mod("a"), "a/a.go": pkg("a", "b", "out"), "b/go.mod": mod("b"), "b/b.go": pkg("b")})
			repo.Write(files{
				"go.work":  "go 1.22\nuse (\n./a\n./b\n./c\n../out\n)\n",
				"b/new.go": pkg("b", "c"), "c/go.mod": mod("c"), "c/c.go": pkg("c"),
			})
			top.Freeze()
			wantBuild(t, side(t, repo.Sub("a"), "HEAD"), "a/a.go", "b/b.go", "out/o.go")
			wantBuild(t, side(t, repo.Sub("a"), ""), "a/a.go", "b/b.go", "b/new.go", "c/c.go", "out/o.go")
		})
	}
}

func TestWorkspaceOutside(t *testing.T) {
	for _, state := range []string{"parent", "named", "vendored"} {
		t.Run(state, func(t *testing.T) {
			top, repo := setup(t)
			repo.Commit("one", files{
				"go.mod": mod("m", dep("lib", "./lib")), "a.go": pkg("m", "out"),
				"lib/go.mod": mod("lib"), "lib/l.go": pkg("lib"),
			})
			// The sibling leads back into the repository by an absolute path.
			top.Write(files{"out/go.mod": mod("out", dep("lib", repo.Join("lib"))), "out/o.go": pkg("out", "lib")})
			switch state {
			case "parent":
				top.Write(files{"go.work": "go 1.22\nuse ./repo\nuse ./out\n"})
			case "named":
				top.Link("alias", repo.Path)
				top.Write(files{"ws/my.work": "go 1.22\nuse ../alias\nuse " + top.Join("out") + "\n"})
				t.Setenv("GOWORK", top.Join("ws/my.work"))
			case "vendored":
				top.Write(files{"go.work": "go 1.22\nuse ./repo\nuse ./out\n", "out/go.mod": mod("out", dep("lib", "../repo/lib"))})
				runGo(t, Tree{Dir: top.Path}, "work", "vendor")
			}
			repo.Write(files{"new.go": pkg("m"), "lib/new.go": pkg("lib")})
			top.Freeze()
			tree := side(t, repo, "HEAD")
			wantBuild(t, tree, "lib/l.go", "m/a.go", "out/o.go")
			wantNote(t, tree, "workspace")
		})
	}
}

func TestWorkspaceOff(t *testing.T) {
	top, repo := setup(t)
	top.Write(files{"go.work": "go 1.22\nuse ./missing\n"})
	repo.Commit("one", files{"go.mod": mod("m"), "a.go": pkg("m")})
	t.Setenv("GOWORK", "off")
	wantBuild(t, side(t, repo, ""), "m/a.go")
}
