package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tare/tare/cmd/internal/taretest"
)

// When STALL names a file, Second's samples start a daemon, write its id and
// their own there, and hang.
// The two benchmarks lie in two packages, so that the first is done before the second begins, however slow the machine.
const finishing = `package m

import "testing"

func BenchmarkFirst(b *testing.B) { b.ReportMetric(Cost, "ns/item") }
`

const stalling = `package second

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"example.com/m"
)

func BenchmarkSecond(b *testing.B) {
	if file := os.Getenv("STALL"); file != "" && b.N > 1 {
		daemon := exec.Command("sleep", "600")
		daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		daemon.Start()
		os.WriteFile(file+".tmp", fmt.Append(nil, os.Getpid(), daemon.Process.Pid), 0o644)
		os.Rename(file+".tmp", file)
		time.Sleep(time.Hour)
	}
	b.ReportMetric(m.Cost, "ns/item")
}
`

type fixture struct {
	*testing.T
	repo, home string
}

type running struct {
	*exec.Cmd
	stdout bytes.Buffer
	stderr string // a file
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{t, t.TempDir(), t.TempDir()}
	f.write("go.mod", "module example.com/m\n\ngo 1.24\n")
	f.write("m.go", "package m\n\nconst Cost = 10\n")
	f.write("m_test.go", finishing)
	os.Mkdir(filepath.Join(f.repo, "second"), 0o777)
	f.write("second/second_test.go", stalling)
	f.git("init", "-q")
	f.git("add", "-A")
	f.git("commit", "-q", "-m", "first")
	f.write("m.go", "package m\n\nconst Cost = 20\n")
	return f
}

func (f fixture) write(name, text string) {
	if err := os.WriteFile(filepath.Join(f.repo, name), []byte(text), 0o644); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.Context(), program, args...)
	cmd.Dir, cmd.Env = f.repo, append(os.Environ(), taretest.Environment(f, f.home)...)
	return cmd
}

func (f fixture) git(args ...string) string {
	out, err := f.command("git", args...).CombinedOutput()
	if err != nil {
		f.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func (f fixture) start(env ...string) *running {
	r := &running{Cmd: f.command("tare", "ab", "-format=json", "-count=4", "-vet=off", "-time=1ms", "-benchtime=10x")}
	stderr, err := os.CreateTemp(f.home, "stderr")
	if err != nil {
		f.Fatal(err)
	}
	defer stderr.Close()
	r.Env, r.Stdout, r.Stderr, r.stderr = append(r.Env, env...), &r.stdout, stderr, stderr.Name()
	r.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := r.Start(); err != nil {
		f.Fatal(err)
	}
	return r
}

func (f fixture) await(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("still waiting for %s", what)
		}
	}
}

// stall starts a run and waits until it hangs. The function waits until the
// hung benchmark and its daemon are gone.
func (f fixture) stall() (r *running, awaitDeaths func()) {
	file := filepath.Join(f.home, "pids")
	r = f.start("STALL=" + file)
	var pids []byte
	f.await("the benchmark", func() bool { pids, _ = os.ReadFile(file); return pids != nil })
	return r, func() {
		for field := range strings.FieldsSeq(string(pids)) {
			pid, _ := strconv.Atoi(field)
			f.await("the end of "+field, func() bool { return syscall.Kill(pid, 0) == syscall.ESRCH })
		}
	}
}

// expect waits for a run, and checks its status and its verdicts on sec/item.
func (f fixture) expect(r *running, status int, want string) {
	f.Helper()
	r.Wait()
	var report struct {
		Comparisons []struct {
			Benchmark, Unit, Verdict string
			Unmeasured               bool
		}
	}
	json.Unmarshal(r.stdout.Bytes(), &report)
	var got []string
	for _, c := range report.Comparisons {
		if c.Unit == "sec/item" || c.Unmeasured {
			got = append(got, c.Benchmark+" "+c.Verdict)
		}
	}
	if r.ProcessState.ExitCode() != status || strings.Join(got, ", ") != want {
		stderr, _ := os.ReadFile(r.stderr)
		f.Errorf("%v with %q, want status %d with %q\n%s", r.ProcessState, got, status, want, stderr)
	}
}

func (f fixture) scratchFolders() []string {
	folders, _ := filepath.Glob(filepath.Join(f.home, "cache", "*", "[0-9]", "*"))
	return folders
}

func TestInterrupt(t *testing.T) {
	f := newFixture(t)
	r, awaitDeaths := f.stall()
	syscall.Kill(-r.Process.Pid, syscall.SIGINT) // to the group, as a terminal does
	f.expect(r, 130, "First worse, Second unsure")
	awaitDeaths()
	if left, trees := f.scratchFolders(), f.git("worktree", "list"); len(left) > 0 || strings.Count(trees, "\n") != 1 {
		t.Errorf("left behind: %v\n%s", left, trees)
	}
	f.write("m.go", "package m\n\nconst Cost = 5\n")
	f.expect(f.start(), 0, "First better, Second better")
}

// Tare is stopped during a run of the program, for longer than -timeout and -max-time.
func TestSuspensionIsNoHang(t *testing.T) {
	f := newFixture(t)
	f.write("stop.sh", `[ -e stopped ] || { touch stopped; read pid <pid; kill -STOP $pid; sleep 11; kill -CONT $pid; }`)
	script := `echo $$ >pid; exec tare run -format=json -count=2 -time=1ms -timeout=10s -max-time=10s -exec "sh stop.sh"`
	out, err := f.command("sh", "-c", script).Output()
	if err != nil || !bytes.Contains(out, []byte(`"n": 2`)) {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestKillAndRunsAtOnce(t *testing.T) {
	f := newFixture(t)
	first, awaitDeaths := f.stall()
	second, third := f.start(), f.start()
	for _, r := range []*running{second, third} {
		f.await("a later run to queue", func() bool {
			said, _ := os.ReadFile(r.stderr)
			return bytes.Contains(said, []byte("waiting for another measurement"))
		})
	}
	if len(f.scratchFolders()) == 0 {
		t.Error("the first run has no scratch folder")
	}
	syscall.Kill(-first.Process.Pid, syscall.SIGKILL)
	first.Wait()
	awaitDeaths()

	f.expect(second, 0, "First worse, Second worse")
	f.expect(third, 0, "First worse, Second worse")
	if left := f.scratchFolders(); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
