package lint

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tare/tare/internal/workspace/gocmd"
)

func TestConcerns(t *testing.T) {
	whole, part := Finding{Function: "BenchmarkParse"}, Finding{Function: "BenchmarkParse", Subs: []string{"json/size=8", "xml"}}
	for name, want := range map[string][2]bool{
		"Parse":                {true, false},
		"ParseAll":             {false, false},
		"Parse/json/size=8":    {true, true},
		"Parse/json/size=8#01": {true, true},
		"Parse/json/size=80":   {true, false},
		"Parse/xml/any":        {true, true},
	} {
		if got := [2]bool{whole.Concerns(name), part.Concerns(name)}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestNewerGo(t *testing.T) {
	for theirs, refused := range map[string]bool{"go1.22.0": false, "go1.26.9": false, "go1.27rc1": true, "go1.27.0": true, "devel": false} {
		if err := checkRelease("go1.26.1 X:nodwarf5", theirs); (err != nil) != refused || refused && !strings.Contains(err.Error(), "rebuild tare with "+theirs) {
			t.Errorf("%s: %v", theirs, err)
		}
	}
}

func module(t testing.TB, files map[string]string) gocmd.Settings {
	dir := t.TempDir()
	files["go.mod"] = "module example.com/p\ngo 1.22\n"
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return gocmd.Settings{Dir: dir, Env: []string{"GOWORK=off"}}
}

// An external test sees the package with its tests, also through a helper that was
// compiled without them.
func TestExternalTestWithHelper(t *testing.T) {
	t.Parallel()
	report, err := Run(t.Context(), module(t, map[string]string{
		"p.go":           "package p\ntype T struct{ n int }",
		"export_test.go": "package p\nfunc (t *T) Peek() int { return t.n }",
		"ptest/ptest.go": "package ptest\nimport \"example.com/p\"\nfunc New() *p.T { return new(p.T) }",
		"p_test.go": `package p_test
import ("testing"; "example.com/p/ptest")
func BenchmarkPeek(b *testing.B) { v := ptest.New(); for range b.N { v.Peek() } }`,
	}), nil, ".")
	if err != nil || len(report.Findings) != 1 || report.Findings[0].Code != "result-discarded" || report.Findings[0].Package != "example.com/p" {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestCgo(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("gcc"); err != nil || runtime.GOOS != "linux" {
		if os.Getenv("TARE_TEST_ALL") == "1" {
			t.Fatal("this needs gcc on Linux")
		}
		t.Skip("this needs gcc on Linux")
	}
	settings := module(t, map[string]string{
		"p.go": "package p\n// static int half(int x) { return x / 2; }\nimport \"C\"\nfunc Half(x int) int { return int(C.half(C.int(x))) }",
		"p_test.go": `package p
import (
"testing"
)
func BenchmarkStays(b *testing.B) { for i := range b.N { Half(i) } }
func BenchmarkOnce(b *testing.B) { Half(1) }`,
	})
	settings.Env = append(settings.Env, "CGO_ENABLED=1")
	report, err := Run(t.Context(), settings, nil, ".")
	if err != nil || len(report.Findings) != 1 || report.Findings[0].Function != "BenchmarkOnce" {
		t.Errorf("got %+v, %v", report, err)
	}
}

// BenchmarkRun measures the delay that checking one package adds to a measurement,
// beside that of asking the go command whether the same package is built.
func BenchmarkRun(b *testing.B) {
	b.Run("lint", func(b *testing.B) {
		for b.Loop() {
			if _, err := Run(b.Context(), gocmd.Settings{}, nil, "encoding/json"); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("cached-build", func(b *testing.B) {
		for b.Loop() {
			if out, err := exec.Command("go", "list", "-export", "-deps", "-test", "encoding/json").CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, out)
			}
		}
	})
}
