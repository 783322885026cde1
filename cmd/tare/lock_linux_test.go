package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tare/tare/internal/sys/host/hosttest"
)

// A lab is a fake laptop with a lock of its own.
type lab struct {
	*testing.T
	root, socket string
	user         *syscall.Credential // nil for the test's own
}

func newLab(t *testing.T) lab {
	t.Parallel()
	short, err := os.MkdirTemp("", "") // a socket's path may have about 100 bytes
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(short) })
	if err := os.CopyFS(short, hosttest.Laptop().FS()); err != nil {
		t.Fatal(err)
	}
	return lab{T: t, root: short, socket: filepath.Join(short, "s")}
}

// A labJob is a shell command in a process group of its own.
type labJob struct {
	*exec.Cmd
	lab    lab
	stdin  io.WriteCloser
	output *bufio.Reader // with standard error
}

// hold is a command that says when it runs, and runs until its input ends.
const hold = `sh -c 'echo held; cat'`

func (l lab) start(line string) labJob {
	l.Helper()
	cmd := exec.Command("sh", "-c", "exec "+line)
	cmd.Dir, cmd.SysProcAttr = l.root, &syscall.SysProcAttr{Setpgid: true, Credential: l.user}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TARE_SYSROOT=" + l.root, "TARE_LOCK_SOCKET=" + l.socket}
	stdin, _ := cmd.StdinPipe()
	output, w, err := os.Pipe()
	cmd.Stdout, cmd.Stderr = w, w
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		l.Fatal(err)
	}
	w.Close()
	output.SetDeadline(time.Now().Add(3 * time.Minute))
	l.Cleanup(func() {
		if cmd.ProcessState == nil {
			syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			cmd.Wait()
		}
		output.Close()
	})
	return labJob{cmd, l, stdin, bufio.NewReader(output)}
}

// says expects the next lines to match patterns.
func (j labJob) says(patterns ...string) labJob {
	j.lab.Helper()
	for _, pattern := range patterns {
		if line, err := j.output.ReadString('\n'); !regexp.MustCompile("^" + pattern + "\n$").MatchString(line) {
			j.lab.Fatalf("%s: got %q, %v; want %s", j.Args[2], line, err, pattern)
		}
	}
	return j
}

// ends expects a status, and that all who could print have gone without doing so.
func (j labJob) ends(status int) {
	j.lab.Helper()
	rest, err := io.ReadAll(j.output)
	if err == nil {
		j.Wait()
	}
	if got := j.ProcessState.ExitCode(); got != status || len(rest) > 0 || err != nil {
		j.lab.Fatalf("%s: status %d, want %d; then %q, %v", j.Args[2], got, status, rest, err)
	}
}

func (j labJob) finish() {
	j.lab.Helper()
	j.stdin.Close()
	j.ends(0)
}

func (l lab) expectTuned(want bool) {
	l.Helper()
	if diff := cmp.Diff(hosttest.Laptop(), hosttest.Read(l, l.root)); (diff != "") != want {
		l.Fatalf("want settings changed: %t\n%s", want, diff)
	}
}

func listed(command string) string {
	return `[^\t]+\t[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d\t` + regexp.QuoteMeta(command)
}

func TestLockKeepsTheTerminal(t *testing.T) {
	if _, err := exec.LookPath("script"); err != nil {
		if os.Getenv("TARE_TEST_ALL") != "" {
			t.Fatal(err)
		}
		t.Skip("needs script, of util-linux")
	}
	j := newLab(t).start(`script -qec "exec tare lock sh -c 'test -t 0 -a -t 1 && echo terminal; read line; echo got; exec sleep 600'" /dev/null`).says("terminal\r")
	io.WriteString(j.stdin, "\n")
	j.says("\r", "got\r")
	io.WriteString(j.stdin, "\x03")
	j.output.WriteTo(io.Discard)
	j.ends(130)
	j.lab.expectTuned(false)
}

func TestLockQueues(t *testing.T) {
	l := newLab(t)
	first := l.start("tare lock " + hold).says("held")
	l.expectTuned(true)
	l.start("tare lock -timeout 10ms echo no").says(`Waiting for lock\.\.\.`, listed(hold), "tare: .*timed out after 10ms.*").ends(2)
	second := l.start("tare lock -shared echo second").says("Waiting.*", listed(hold))
	l.start("tare lock -list").says(listed(hold), listed("echo second [shared]")).ends(0)
	l.start("tare lock -restore").says("tare: .*still running.*").ends(2)
	interrupted := l.start("tare lock echo no").says("Waiting.*", ".*", ".*")
	interrupted.Process.Signal(syscall.SIGINT)
	interrupted.says("tare: interrupted").ends(130)
	first.finish()
	second.says("second").ends(0)
	l.expectTuned(false)
}

func TestLockPassesSignals(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1} {
		t.Run(signal.String(), func(t *testing.T) {
			l := newLab(t)
			j := l.start("tare lock -no-turbo -no-smt -no-aslr sh -c 'echo held; exec sleep 600'").says("held")
			l.expectTuned(true)
			j.Process.Signal(signal)
			j.ends(128 + int(signal))
			l.expectTuned(false)
		})
	}
}

func TestLockPassesOneInterruptOnce(t *testing.T) {
	l := newLab(t)
	j := l.start(`tare lock sh -c 'trap "echo int" INT; trap "exit 7" TERM; echo held; while :; do sleep 0.05 & wait; done'`).says("held")
	syscall.Kill(-j.Process.Pid, syscall.SIGINT) // as a terminal does
	j.says("int")
	time.Sleep(400 * time.Millisecond) // for a second one to show
	j.Process.Signal(syscall.SIGTERM)
	j.ends(7)
}

// Each run is killed with its settings in force.
func TestLockKilled(t *testing.T) {
	l := newLab(t)
	kill := func(j labJob) {
		j.Process.Kill()
		j.ends(-1) // with all that it started
		l.expectTuned(true)
	}
	const tree = ` sh -c 'sleep 600 & echo held; wait'`
	kill(l.start("tare lock -no-turbo" + tree).says("held"))
	kill(l.start("tare lock -governor 10% -no-aslr"+tree).says("tare: restored.*", "held"))
	l.start("tare lock -restore").says("restored.*").ends(0)
	l.expectTuned(false)
	l.start("tare lock -restore").says("nothing to restore").ends(0)

	kill(l.start("tare lock" + tree).says("held"))
	l.start("tare doctor -time 1ms -o report").output.WriteTo(io.Discard)
	l.expectTuned(false)

	daemon := l.start("tare lock -daemon").says("tare: listening.*")
	client := l.start("tare lock -no-smt " + hold).says("held")
	kill(daemon)
	daemon = l.start("tare lock -daemon").says("tare: restored.*", "tare: listening.*")
	l.expectTuned(false)
	client.stdin.Close()
	client.says("tare: the lock and its settings were lost.*").ends(0)
	daemon.Process.Signal(syscall.SIGTERM)
	daemon.ends(0)
}

func TestLockWithinLock(t *testing.T) {
	l := newLab(t)
	l.start("tare lock tare lock echo inner").says("inner").ends(0)
	l.start("tare lock env -u TARE_LOCK_HOLD tare lock echo inner").says("inner").ends(0)
	l.start("tare lock tare lock -no-smt true").says("warning: -no-smt not applied: .*outer.*", " +give.*").ends(0)
	l.start(`tare lock sh -c 'echo third >&3' 3>&1`).says("third").ends(0)
}

// A user without root queues with root, and tunes only through root's daemon.
func TestLockAcrossUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as two users")
	}
	root := newLab(t)
	root.start(`sh -c 'cp "$(command -v tare)" . && chmod -R go=rX . && mkdir -m 777 tmp'`).ends(0)
	user, tare := root, "./tare lock "
	user.user = &syscall.Credential{Uid: 54321, Gid: 54321}
	if err := (&exec.Cmd{Path: root.root + "/tare", Args: []string{"tare", "version"}, Dir: root.root, SysProcAttr: &syscall.SysProcAttr{Credential: user.user}}).Run(); err != nil {
		t.Skipf("another user cannot run programs in the temporary folder: %v", err)
	}

	first := user.start(tare + hold).says("held")
	root.expectTuned(false)
	second := root.start("tare lock "+hold).says("Waiting.*", "uid 54321\t.*")
	first.finish()
	second.says("held").Process.Kill()
	second.ends(-1)
	user.start(tare + "true").says("tare: a crashed run's settings are still in force: .*sudo tare lock -restore").ends(0)
	root.start("tare lock -restore").says("restored.*").ends(0)
	user.start(tare+"-no-smt true").says("warning: -no-smt not applied: it needs root", " +use sudo.*").ends(0)

	root.start("tare lock -daemon").says("tare: listening.*")
	first = user.start(tare + "-no-smt " + hold).says("held")
	root.expectTuned(true)
	root.start("tare lock -list").says("uid 54321\t.*").ends(0)
	first.finish()
	root.expectTuned(false)
}

func TestLockWithPerflock(t *testing.T) {
	if os.Getenv("TARE_TEST_ALL") == "" {
		t.Skip("builds perflock, which needs the network; set TARE_TEST_ALL=1")
	}
	binary := filepath.Join(t.TempDir(), "pl") // not by its name
	if out, err := exec.Command("go", "-C", "testdata/perflock", "build", "-o", binary, "github.com/aclements/perflock/cmd/perflock").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, daemon := range []string{"perflock", "tare"} {
		t.Run(daemon+"'s daemon", func(t *testing.T) {
			l := newLab(t)
			// perflock's daemon knows no fake root, so it is never asked to set anything.
			perflock := fmt.Sprintf("%q -socket %q -governor none ", binary, l.socket)
			tare := "tare lock -governor none "
			if daemon == "tare" {
				l.start("tare lock -daemon").says("tare: listening.*")
				j := l.start(strings.Replace(perflock, "none", "50%", 1) + hold).says("held")
				l.expectTuned(true)
				j.finish()
				l.start(tare + "true").output.WriteTo(io.Discard)
				l.expectTuned(false)
			} else {
				l.start(perflock + "-daemon")
				l.start("sh -c 'until " + perflock + "-list 2>/dev/null; do sleep 0.05; done'").ends(0)
			}
			for _, pair := range [][2]string{{tare, perflock}, {perflock, tare}} {
				first := l.start(pair[0] + "-shared " + hold).says("held")
				l.start(tare + "-shared echo beside").says("beside").ends(0)
				for _, lister := range pair {
					l.start(lister + "-list").says(listed(hold + " [shared]")).ends(0)
				}
				second := l.start(pair[1]+"echo second").says(`Waiting for lock\.\.\.`, listed(hold+" [shared]"))
				first.finish()
				second.says("second").ends(0)
				// perflock does not wait for its daemon to free the lock.
				l.start(tare + "true").output.WriteTo(io.Discard)
			}
			l.start(perflock + "sh -c '" + tare + "echo inner; true'").says("inner").ends(0)
		})
	}
}
