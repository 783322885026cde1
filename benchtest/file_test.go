package benchtest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %.20q, %v; want %.20q", path, got, err, want)
	}
}

// Any key gives a name that any system allows.
func TestFileKeys(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(cacheVariable, dir)
	for _, key := range []string{"a.csv", "A.csv", "a:csv", "a/csv", "../..", "", "NUL", strings.Repeat("é", 300) + ".gz"} {
		path := File(t, key, text(key))
		expectContent(t, path, key)
		expectContent(t, File(t, key, text("again")), key)
		if info, _ := os.Stat(path); filepath.Dir(path) != dir || info.Mode()&0o222 != 0 || !regexp.MustCompile(`^[\w.-]{0,120}[\w-]$`).MatchString(info.Name()) {
			t.Errorf("%q is at %s, with mode %v", key, path, info.Mode())
		}
	}
	want, _ := cachePath("github.com/tare/tare/benchtest", "a.csv")
	other, _ := cachePath("example.com/other", "a.csv")
	if got := func() string { return File(t, "a.csv", nil) }(); got != want || got == other || filepath.Ext(got) != ".csv" {
		t.Errorf("got %s, want %s and not %s", got, want, other)
	}
}

func TestFileFails(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(cacheVariable, dir)
	for _, generate := range []func(testing.TB) error{
		func(testing.TB) error { return errors.New("no luck") },
		func(tb testing.TB) error { tb.Fatalf("no luck"); return nil },
	} {
		got := failure(t, func(tb testing.TB) { File(tb, "k", func(io.Writer) error { return generate(tb) }) })
		if left, _ := filepath.Glob(filepath.Join(dir, "*")); !strings.Contains(got, "no luck") || len(left) != 1 {
			t.Errorf("failure %q left %v, want only the lock", got, left)
		}
	}
	expectContent(t, File(t, "k", text("whole")), "whole")

	t.Setenv(cacheVariable, os.Args[0])
	if got := failure(t, func(tb testing.TB) { File(tb, "k", text("")) }); !strings.Contains(got, cacheVariable) {
		t.Errorf("got %q, want advice", got)
	}
}

const half = 1 << 20

// TestChildFile stops halfway through generating, until its input ends.
func TestChildFile(t *testing.T) {
	onlyInChild(t)
	fmt.Println("asking")
	info, _ := os.Stat(File(t, "big", func(w io.Writer) error {
		w.Write(make([]byte, half))
		fmt.Println("halfway")
		io.Copy(io.Discard, os.Stdin)
		_, err := w.Write(make([]byte, half))
		return err
	}))
	fmt.Println("size", info.Size())
}

func TestFileAmongProcesses(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(cacheVariable, dir)
	start := func(input io.Reader) (*exec.Cmd, *bufio.Reader) {
		cmd := child("-test.run=TestChildFile")
		cmd.Stdin = input
		pipe, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { cmd.Process.Kill(); cmd.Wait() })
		out := bufio.NewReader(pipe)
		out.ReadString('\n')
		return cmd, out
	}
	never, open, _ := os.Pipe()
	defer open.Close()
	doomed, out := start(never)
	if line, err := out.ReadString('\n'); line != "halfway\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	var waiters []io.Reader
	for range 4 {
		_, out := start(nil)
		waiters = append(waiters, out)
	}
	doomed.Process.Kill()
	all, _ := io.ReadAll(io.MultiReader(waiters...))
	if got := string(all); strings.Count(got, "halfway") != 1 || strings.Count(got, fmt.Sprintln("size", 2*half)) != 4 {
		t.Errorf("want one to generate and four to get it whole:\n%s", got)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*.partial")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
