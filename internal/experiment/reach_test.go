package experiment

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/git/gittest"
	"github.com/tare/tare/internal/measure"
	"github.com/tare/tare/internal/result/benchname"
	"github.com/tare/tare/internal/store/cache"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/workspace"

	"golang.org/x/tools/txtar"
)

type quiet struct{ statuses []string }

func (q *quiet) Status(text string) { q.statuses = append(q.statuses, text) }
func (*quiet) Say(string)           {}
func (*quiet) Show(string)          {}

// A lab is a repository, and the folders in which its sides are built.
type lab struct {
	gittest.Folder
	cache    *cache.Cache
	progress quiet
}

func newLab(t *testing.T) *lab {
	t.Setenv("GOFLAGS", "-ldflags=-w")
	t.Setenv("GOPROXY", "off")
	t.Setenv("TARE_CACHE", t.TempDir())
	t.Setenv("TARE_LOCK_DIR", t.TempDir())
	store, err := cache.Open()
	if err != nil {
		t.Fatal(err)
	}
	l := &lab{Folder: gittest.New(t).Init("repo"), cache: store}
	l.Write(gittest.Files{"go.mod": "module example.com/m\n\ngo 1.24\n"})
	return l
}

// selected compares the working tree with HEAD as far as selection. It returns why each benchmark
// is reached, by its folder and name; a function stands for its leaves where nothing was surveyed.
func (l *lab) selected(t *testing.T, sides workspace.Spec, patterns ...string) map[string]string {
	t.Helper()
	all, _ := benchname.ParsePattern(".")
	sides.Dir, sides.Base, sides.Graft = l.Path, "HEAD", true
	plan := Plan{Sides: sides, Selection: Selection{Targets: workspace.Targets{Bench: all, Patterns: patterns}, Unreached: Skip}}
	ws, err := plan.workspace(t.Context(), workspace.Environment{Cache: l.cache, CacheSize: 1 << 30, Progress: &l.progress})
	if err != nil {
		t.Fatal(err)
	}
	answers := make(map[string]string)
	err = ws.Use(t.Context(), func() error {
		j := newJob(ws, plan, awake.Now())
		if err := j.find(t.Context()); err != nil {
			return err
		}
		for _, s := range slices.DeleteFunc(j.suites, func(s *suite) bool { return len(s.Functions) == 0 }) {
			if err := ws.Assemble(t.Context(), s.Suite, j.hook); err != nil {
				return err
			}
			j.selectReached(t.Context(), s)
			names := s.Functions
			if len(s.selection.answers) > 0 {
				names = slices.Collect(maps.Keys(s.selection.answers))
			}
			for _, name := range names {
				answers[path.Base(s.ImportPath)+" "+benchname.Short(name)] = s.selection.why(name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

// edit matches «BASE¦HEAD».
var edit = regexp.MustCompile(`(?s)«([^«»¦]*)¦([^«»¦]*)»`)

// commitArchive commits the base's version of an archive's files, and leaves head's in the
// working tree. A file that comes out empty is absent. It returns the archive's comment.
func (l *lab) commitArchive(t *testing.T, name string) string {
	archive, err := txtar.ParseFile("testdata/reach/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	for i, version := range []string{"$1", "$2"} {
		for _, file := range archive.Files {
			text := edit.ReplaceAllString(string(file.Data), version)
			l.Write(gittest.Files{file.Name: text})
			if strings.TrimSpace(text) == "" {
				l.Remove(file.Name)
			}
		}
		if i == 0 {
			l.Commit("base", nil)
		}
	}
	return string(archive.Comment)
}

// check holds answers to lines of the form "FOLDER BENCHMARK: part of the answer", where "-" stands for unreached.
func check(t *testing.T, answers map[string]string, lines string) {
	t.Helper()
	answers = maps.Clone(answers)
	for line := range strings.Lines(lines) {
		name, want, ok := strings.Cut(strings.TrimSpace(line), ": ")
		if !ok || strings.HasPrefix(name, "#") {
			continue
		}
		got, listed := answers[name]
		if !listed || want == "-" && got != "" || want != "-" && !strings.Contains(got, want) {
			t.Errorf("%s: the answer is %q (listed: %t), want %q", name, got, listed, want)
		}
		delete(answers, name)
	}
	if len(answers) > 0 {
		t.Errorf("nothing is expected of %q", answers)
	}
}

func TestWaysOfAnEdit(t *testing.T) {
	for _, name := range []string{"declarations", "dispatch", "tables", "startup", "files", "native", "modules"} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath("gcc"); name == "native" && (err != nil || runtime.GOARCH != "amd64") && os.Getenv("TARE_TEST_ALL") == "" {
				t.Skip("needs gcc, on amd64")
			}
			l := newLab(t)
			want := l.commitArchive(t, name)
			check(t, l.selected(t, workspace.Spec{}), want)
		})
	}
}

const plainBenchmark = "package m\n\nimport \"testing\"\n\nfunc BenchmarkPlain(b *testing.B) {}\n"

func TestSettingsReachEverything(t *testing.T) {
	l := newLab(t)
	l.Commit("base", gittest.Files{"m_test.go": plainBenchmark})
	check(t, l.selected(t, workspace.Spec{}), "m Plain: nothing differs")

	l.Write(gittest.Files{"CHANGES.md": "news"})
	check(t, l.selected(t, workspace.Spec{}), "m Plain: -")
	if slices.Contains(l.progress.statuses, "surveying example.com/m") {
		t.Error("a package that can open no file was linked and run")
	}
	check(t, l.selected(t, workspace.Spec{HeadEnv: []string{"GOGC=50"}}), "m Plain: flags or environments")
	check(t, l.selected(t, workspace.Spec{HeadFlags: []string{"-tags=fast"}}), "m Plain: flags or environments")

	l.Write(gittest.Files{"go.mod": "module example.com/m\n\ngo 1.24\n\ngodebug panicnil=1\n"})
	check(t, l.selected(t, workspace.Spec{}), "m Plain: GODEBUG")
}

func TestToolchainReachesEverything(t *testing.T) {
	goroot, _, _ := strings.Cut(os.Getenv("TARE_TEST_GOROOTS"), ":")
	if goroot == "" {
		t.Skip("needs another release of Go, in TARE_TEST_GOROOTS")
	}
	l := newLab(t)
	l.Commit("base", gittest.Files{"go.mod": "module example.com/m\n\ngo 1.22\n", "m_test.go": plainBenchmark})
	l.Write(gittest.Files{"CHANGES.md": "news"})
	out, err := exec.Command(goroot+"/bin/go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	other := []string{"GOROOT=" + strings.TrimSpace(string(out))}
	check(t, l.selected(t, workspace.Spec{HeadEnv: other}), "m Plain: toolchains")

	// The oldest release can be followed and surveyed too.
	l.Commit("reads", gittest.Files{"data.txt": "1", "m.go": "package m\nimport \"os\"\nvar data, _ = os.ReadFile(\"data\" + \".\" + \"txt\")\n"})
	l.Write(gittest.Files{"data.txt": "2"})
	check(t, l.selected(t, workspace.Spec{BaseEnv: other, HeadEnv: other}), "m Plain: initialisation opens data.txt")
}

func TestProfileReachesEverything(t *testing.T) {
	l := newLab(t)
	l.Commit("base", gittest.Files{"main_test.go": strings.Replace(plainBenchmark, "package m", "package main", 1), "default.pgo": ""})
	l.Write(gittest.Files{"CHANGES.md": "news"})
	// To use the profile would compile the standard library again, and tare does not tell that it is off.
	off := []string{"-pgo=off"}
	check(t, l.selected(t, workspace.Spec{BaseFlags: off, HeadFlags: off}), "m Plain: profile")
}

func TestSurveyOfABaseIsCached(t *testing.T) {
	l := newLab(t)
	const tests = "package m\nimport \"testing\"\nfunc BenchmarkA(*testing.B) { a() }\nfunc BenchmarkB(*testing.B) { b() }\n"
	l.Commit("base", gittest.Files{"m_test.go": tests, "m.go": "package m\nfunc a() {}\nfunc b() {}\n"})
	l.Write(gittest.Files{"m.go": "package m\nfunc a() { print() }\nfunc b() {}\n"})
	check(t, l.selected(t, workspace.Spec{}), "m A: m.a\nm B: -")
	l.Write(gittest.Files{"m.go": "package m\nfunc a() {}\nfunc b() { print() }\n"})
	check(t, l.selected(t, workspace.Spec{}), "m A: -\nm B: m.b")
	surveys := slices.DeleteFunc(l.progress.statuses, func(status string) bool { return !strings.HasPrefix(status, "surveying") })
	if len(surveys) != 1 {
		t.Errorf("the base was surveyed %d times", len(surveys))
	}
}

func TestChangedDependencyIsNamed(t *testing.T) {
	l := newLab(t)
	l.commitArchive(t, "modules")
	got := l.prepared(t, measure.Options{Iterations: 1}).run.Dependencies
	if len(got) != 1 || got[0].Module != "a.example/dep" || !slices.Equal(got[0].Versions, []string{"v1.0.0", "v1.1.0"}) {
		t.Errorf("the dependencies that differ are %v", got)
	}
}
