// Package taretest lets tests run the whole of tare.
package taretest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tare/tare/cmd/internal/modes"
)

// Main runs the tests with tare on the PATH.
func Main(m *testing.M) {
	modes.Dispatch()
	testscript.Main(m, map[string]func(){"tare": modes.Main})
}

// Environment returns variables that keep a test away from the user's files and
// settings, but for the go command's caches.
func Environment(t testing.TB, home string) []string {
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	caches := strings.Split(string(out), "\n")
	return []string{
		"GOCACHE=" + caches[0], "GOMODCACHE=" + caches[1], "GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=-ldflags=-w",
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
		"TARE_CACHE=" + filepath.Join(home, "cache"), "TARE_RUNS=" + filepath.Join(home, "runs"), "TARE_LOCK_DIR=" + filepath.Join(home, "lock"),
	}
}

// Commands returns what a script can do besides testscript's own.
func Commands() map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
		"commit": commit, "ab": compareQuickly, "status": status, "row": row, "need": need,
	}
}

// commit commits everything in the current folder, making it a repository if need be.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "-c", "init.defaultBranch=main", "init", "-q"))
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", args[0]))
}

// compareQuickly is "ab STATUS ARGS...": tare ab with JSON output and the fewest
// samples that show a metric to be constant. A script can turn -layouts back on.
func compareQuickly(ts *testscript.TestScript, _ bool, args []string) {
	status(ts, false, append([]string{args[0], "tare", "ab", "-format=json", "-count=4", "-time=1ms", "-benchtime=2000x", "-vet=off", "-layouts=false"}, args[1:]...))
}

// status is "status N PROGRAM ARGS...": it runs a program, which must exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	err, got := ts.Exec(args[1], args[2:]...), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// row is "row BENCHMARK UNIT FIELD=REGEXP...": the JSON report on standard output
// must have such a comparison or summary.
func row(ts *testscript.TestScript, negated bool, args []string) {
	var report struct {
		Schema                 int
		Comparisons, Summaries []map[string]any
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	found := false
	for _, c := range append(report.Comparisons, report.Summaries...) {
		matches := report.Schema == 1 && c["benchmark"] == args[0] && c["unit"] == args[1]
		for _, condition := range args[2:] {
			field, pattern, _ := strings.Cut(condition, "=")
			text := fmt.Sprint(c[field])
			if number, ok := c[field].(float64); ok {
				text = fmt.Sprintf("%.6g", number)
			}
			matches = matches && regexp.MustCompile("^(?:"+pattern+")$").MatchString(text)
		}
		found = found || matches
	}
	if found == negated {
		ts.Fatalf("such a row is present: %t", found)
	}
}

// need is "need PROGRAM": it skips the script without that program, unless every
// test is meant to run.
func need(ts *testscript.TestScript, _ bool, args []string) {
	if _, err := exec.LookPath(args[0]); err == nil {
		return
	}
	if os.Getenv("TARE_TEST_ALL") != "" {
		ts.Fatalf("%s is not installed", args[0])
	}
	ts.Value("t").(testscript.T).Skip("needs " + args[0])
}

// RunScripts runs testdata/script. So that no result depends on the machine's
// speed, the scripts judge allocations and metrics that do not vary.
func RunScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, Environment(t, filepath.Join(env.WorkDir, ".tare"))...)
			env.Values["t"] = env.T()
			env.Setenv("PORT", freePort(t))
			tare, err := exec.LookPath("tare")
			env.Setenv("TARE", tare)
			return err
		},
		Cmds: Commands(),
	})
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
