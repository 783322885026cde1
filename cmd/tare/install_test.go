package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestReadme installs tare, moves away from the checkout, and runs the README's
// comparison on a copy of the example.
func TestReadme(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	command := regexp.MustCompile(`(?m)^ *go run \./cmd/tare (ab .*?)\r?$`).FindSubmatch(readme)
	if command == nil {
		t.Fatalf("the README has no comparison to run: %v", err)
	}

	home := t.TempDir()
	install := exec.Command("go", "install", ".")
	install.Env = append(os.Environ(), "GOBIN="+home, "CGO_ENABLED=0")
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.CopyFS(filepath.Join(home, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(home, "tare"), append(strings.Fields(string(command[1])), "-time=1s", "-count=6")...)
	cmd.Dir, cmd.Env = home, append(os.Environ(), environment(t, home)...)
	out, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?m)^Concat/words=100 +allocs/op +99\S* +1\S* +-99.0% .*better`).Match(out) {
		t.Errorf("%v\n%s", err, out)
	}
}

// TestManualHasEveryFlag keeps docs/ab.md in step with tare help ab.
func TestManualHasEveryFlag(t *testing.T) {
	help, err := exec.Command("tare", "help", "ab").Output()
	manual, _ := os.ReadFile("../../docs/ab.md")
	flags := regexp.MustCompile(`(?m)^  (-[a-z-]+)`).FindAllSubmatch(help, -1)
	if err != nil || len(flags) < 20 {
		t.Fatalf("%v\n%s", err, help)
	}
	for _, flag := range flags {
		if !regexp.MustCompile("`" + string(flag[1]) + "[ =`]").Match(manual) {
			t.Errorf("docs/ab.md does not mention %s", flag[1])
		}
	}
}
