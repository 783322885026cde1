package tracesum

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "record testdata/shapes.zip again; use a quiet machine")

// shapes lists the programs of testdata/shapes, each with the patterns that it shows
// and the functions that those name.
var shapes = []struct {
	name  string
	procs int
	want  string
}{
	{"serial", 2, "serial main.work"},
	{"serial", 1, ""},
	{"relay", 2, "serial main.work"},
	{"straggler", 2, "serial main.work"},
	{"producer", 2, "serial main.work"},
	{"tiny", 2, "tiny-goroutines main.each"},
	{"chatter", 2, "channel main.pool"},
	{"semaphore", 2, "channel main.semaphore"},
	{"funnel", 2, "channel main.funnel"},
	{"lock", 2, "lock main.locked"},
	{"hammer", 2, "lock main.locked"},
	{"sleeper", 2, "lock main.locked"},
	{"worker", 2, "few-workers main.pool"},
	{"callers", 2, "few-workers main.pool"},
	{"pair", 4, "few-workers main.each"},
	{"pair", 2, ""},
	{"parallel", 2, ""},
	{"pool", 2, ""},
	{"buffered", 2, ""},
	{"narrowed", 8, ""},
	{"polite", 2, ""},
	{"garbage", 2, ""},
	{"server", 2, ""},
	{"idle", 2, ""},
}

// build builds testdata/shapes with a go command.
func build(t testing.TB, goCommand string, flags ...string) string {
	binary := filepath.Join(t.TempDir(), "shapes.exe")
	cmd := exec.Command(goCommand, append([]string{"build", "-C", "testdata/shapes", "-gcflags=-l", "-o", binary}, flags...)...)
	cmd.Env = append(os.Environ(), "GOTOOLCHAIN=local", "GOROOT=", "GOFLAGS=")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// record returns the path of a trace. Its generations last 20 ms, unless env says otherwise.
func record(t testing.TB, binary, shape string, env []string, args ...string) string {
	path := filepath.Join(t.TempDir(), "trace.out")
	cmd := exec.Command(binary, append([]string{shape, path}, args...)...)
	cmd.Env = slices.Concat(os.Environ(), []string{"GODEBUG=traceadvanceperiod=20000000"}, env)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return path
}

// recorded returns a trace from testdata. How a program is scheduled depends on the
// machine, so patterns are tested on these.
func recorded(t testing.TB, shape string, procs int) []byte {
	archive, err := zip.OpenReader("testdata/shapes.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	data, err := fs.ReadFile(archive, fmt.Sprint(shape, "-", procs))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func summarise(t testing.TB, data []byte) *Summary {
	t.Helper()
	s, err := Read(t.Context(), bytes.NewReader(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	if s.Lost != nil {
		t.Fatal(s.Lost)
	}
	return s
}

func recordAll(t *testing.T) {
	binary := build(t, "go", "-trimpath", "-tags=server")
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, shape := range shapes {
		env := []string{fmt.Sprint("GOMAXPROCS=", shape.procs)}
		if shape.name != "pool" {
			env = append(env, "GODEBUG=")
		}
		trace, _ := os.ReadFile(record(t, binary, shape.name, env))
		w, _ := archive.Create(fmt.Sprint(shape.name, "-", shape.procs))
		w.Write(trace)
	}
	archive.Close()
	if err := os.WriteFile("testdata/shapes.zip", data.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestPatterns(t *testing.T) {
	if *update {
		recordAll(t)
	}
	for _, shape := range shapes {
		t.Run(fmt.Sprint(shape.name, "-", shape.procs), func(t *testing.T) {
			s := summarise(t, recorded(t, shape.name, shape.procs))
			checkSums(t, s)
			var got []string
			for _, p := range s.Patterns() {
				got = append(got, fmt.Sprint(p.Kind, " ", p.Place.Function))
			}
			if len(got) != min(len(shape.want), 1) || !strings.HasPrefix(strings.Join(got, ""), shape.want) {
				t.Errorf("got %q, want %q", got, shape.want)
			}
		})
	}
}
