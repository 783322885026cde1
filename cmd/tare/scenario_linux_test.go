package main

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tare/tare/internal/sys/container/containertest"
)

// newScenarioLab returns a repository with the store of testdata, whose scenario in Go has the given load.
// The scenario is in the working tree alone, as is the requirement of this module.
func newScenarioLab(t *testing.T, load string) macroLab {
	l := macroLab{fixture{t, t.TempDir(), t.TempDir()}}
	if err := os.CopyFS(l.repo, os.DirFS("testdata/kv")); err != nil {
		t.Fatal(err)
	}
	l.write("go.mod", "module example.com/kv\n\ngo 1.26.0\n")
	l.git("init", "-q")
	l.git("add", "cmd", "go.mod")
	l.git("commit", "-q", "-m", "first")
	l.requireTare("example.com/kv")
	l.replace("kv_test.go", "Workers: 2", load)
	return l
}

// requireTare makes the repository a module that requires this one.
func (l macroLab) requireTare(name string) {
	root, _ := filepath.Abs("../..")
	mod, _ := os.ReadFile(filepath.Join(root, "go.mod"))
	sum, _ := os.ReadFile(filepath.Join(root, "go.sum"))
	own := strings.TrimSuffix(module, "/")
	l.write("go.mod", strings.Replace(string(mod), own, name, 1)+"require "+own+" v0.0.0\nreplace "+own+" => "+root+"\n")
	l.write("go.sum", string(sum))
}

func (l macroLab) replace(file, old, text string) {
	l.Helper()
	source, _ := os.ReadFile(filepath.Join(l.repo, file))
	if !strings.Contains(string(source), old) {
		l.Fatalf("%s lacks %s", file, old)
	}
	l.write(file, strings.Replace(string(source), old, text, 1))
}

const (
	store     = "cmd/kv/main.go"
	briefLoad = "Workers: 2, Warmup: 20e6, Duration: 100e6, Soak: -1"
)

func TestScenarioUnderGoTest(t *testing.T) {
	t.Parallel()
	l := newScenarioLab(t, briefLoad)
	goTest := func(passes bool) string {
		out, err := l.command("go", "test", "-bench", ".", "-benchtime", "20x").CombinedOutput()
		if (err == nil) != passes || strings.Contains(string(out), "hunter") {
			t.Errorf("%v\n%s", err, out)
		}
		return string(out)
	}
	l.says(goTest(true), `BenchmarkKV(-\d+)?\s+20\s+\d+ ns/op`, `\d ns/p99`, `\d get-ns/op`, `\d req/s`, `\s0 failed/req`, `\d cpu-ns/op`)

	const everyOther = `select { case turn <- true: case <-turn: return fmt.Errorf("hunter-two was refused") }; `
	l.replace("kv_test.go", "type session", "var turn = make(chan bool, 1)\ntype session")
	l.replace("kv_test.go", "if u.State == nil", everyOther+"if u.State == nil")
	l.says(goTest(true), `operations failed \(REDACTED was refused\)`)
	l.replace("kv_test.go", everyOther, "")

	l.replace(store, "return fmt.Sprint(value)", `return fmt.Sprint(value, "?")`)
	l.says(goTest(false), `no operation succeeded \(get greeting gave "hello\?"\)`, "kv is listening with REDACTED")
	l.replace(store, `return fmt.Sprint(value, "?")`, `panic(value)`)
	l.says(goTest(false), "kv exited with status 2", "panic: hello")
}

func TestScenarioIsHeldAndDoesNotOutliveItsTest(t *testing.T) {
	t.Parallel()
	l := newScenarioLab(t, briefLoad)
	if out, err := l.command("go", "test", "-c").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	cmd := l.command("./kv.test", "-test.bench=.")
	cmd.Env = append(cmd.Env, "TARE_HOLD=1", "TMPDIR="+l.home)
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var printed string
	for lines := bufio.NewScanner(stdout); !strings.Contains(printed, "Ctrl-C") && lines.Scan(); {
		printed += lines.Text() + "\n"
	}
	listens := func() bool {
		conn, err := net.Dial("tcp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(printed))
		return err == nil && conn.Close() == nil
	}
	if !listens() {
		t.Errorf("nothing listens at the address in\n%s", printed)
	}
	cmd.Process.Kill()
	cmd.Wait()
	l.await("the end of the server and its folder", func() bool {
		folders, _ := filepath.Glob(filepath.Join(l.home, "tare-scenario*"))
		return !listens() && folders == nil
	})
}

func TestScenarioUnderTare(t *testing.T) {
	t.Parallel()
	l := newScenarioLab(t, briefLoad)
	l.replace(store, "\tcase \"get\":\n", "\tcase \"get\":\n\t\tkept = make([]byte, 64<<10)\n")
	_, r := l.tare(0, "ab -layouts=false -count 6 -time 1ms -format json")
	if row := r.row("B/op"); row.Verdict != "worse" || row.Head-row.Base < 60<<10 || row.Head-row.Base > 70<<10 {
		t.Errorf("B/op is %+v", row)
	}
	if r.row("cpu-sec/op").Base <= 0 || len(r.Scenarios) != 1 || r.Scenarios[0].Sides[0].Failed != 0 || len(r.Unbenchmarked) > 0 {
		t.Errorf("the report is %+v", r)
	}

	// Neither commit has the scenario, nor could compile it.
	l.git("commit", "-q", "-m", "second", store)
	printed, _ := l.tare(0, "why -base HEAD~ -head HEAD -time 1ms")
	l.says(printed, `\[alloc, worse\] cmd/kv/main.go:\d+: main.answer`, "came from the working tree")
}

func TestScenarioFailures(t *testing.T) {
	t.Parallel()
	const quickly = "ab -plain -time 1ms"
	for name, c := range map[string]struct {
		file, old, text string
		status          int
		says            string
	}{
		"crash": {store, "return fmt.Sprint(value)", "panic(value)", 1, "(?s)failed in head.*kv exited with status 2.*panic: hello"},
		"wrong": {store, "fmt.Sprint(value)", "fmt.Sprint(value, 1)", 1, `(?s)failed in head.*no request well \(get greeting gave "hello1"`},
		"seed":  {store, `"login"` + "\n", `"logon"` + "\n", 1, `(?s)failed in head.*seed kv: login gave "error who.*listening with REDACTED`},
		"later": {"kv_test.go", "\t})\n}", "\t})\n\tb.Error(\"lost a key\")\n}", 0, "(?s)failed.*lost a key"},
		"fatal": {"kv_test.go", "\t\tsession := u", "\t\tb.Fatal(\"no such user\")\n\t\tsession := u", 0, "failed on both sides: no such user"},
		"moved": {store, "package main", "//go:build ignore\n\npackage main", 1, "failed in head.*starts ./cmd/kv, which is not there"},
		"no package": {
			"kv_test.go", `Package: "./cmd/kv",`, `Package: "./cmd/kv", Shared: true,`, 0, "nothing in it comes from a side",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newScenarioLab(t, briefLoad)
			l.replace(c.file, c.old, c.text)
			printed, _ := l.tare(c.status, quickly)
			l.says(printed, c.says)
			if strings.Contains(printed, "hunter") {
				t.Errorf("a secret got out:\n%s", printed)
			}
		})
	}
}

// TestContainerLabeler runs the example's scenario in Go, with images made of this machine's programs.
func TestContainerLabeler(t *testing.T) {
	containertest.Need(t)
	t.Parallel()
	l := macroLab{fixture{t, t.TempDir(), t.TempDir()}}
	if err := os.CopyFS(l.repo, os.DirFS("../../examples/labeler")); err != nil {
		t.Fatal(err)
	}
	l.requireTare("example.com/labeler")
	for program, image := range map[string]string{"weed": "chrislusf/seaweedfs:4.18", "prometheus": "prom/prometheus:v3.5.0"} {
		path, err := exec.LookPath(program)
		if err != nil {
			macroLacks(t, program)
		}
		l.replace("scenario_test.go", image, containertest.Import(t, path, `ENTRYPOINT ["/program"]`, "USER 65534"))
	}
	l.replace("scenario_test.go", "Workers: 1", "Workers: 1, Soak: -1")
	printed, r := l.tare(0, "ab -bench Label -head-env LABELER=stream -plain -time 1ms -format json")
	if r.row("B/op").Change > -0.9 || r.row("peak-RSS-B").Change > -0.3 || r.row("cpu-sec/op").Head <= 0 || !r.Scenarios[0].Applied {
		t.Error(printed)
	}
}
