package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tare/tare/cmd/internal/taretest"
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
	install.Env = append(os.Environ(), "GOBIN="+home)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.CopyFS(filepath.Join(home, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(home, "tare"), append(strings.Fields(string(command[1])), "-time=1s", "-count=6")...)
	cmd.Dir, cmd.Env = home, append(os.Environ(), taretest.Environment(t, home)...)
	out, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?m)^Concat/words=100 +Builder +allocs/op +99\S* +1\S* +-99.0% .*better`).Match(out) {
		t.Errorf("%v\n%s", err, out)
	}
}

// TestManualHasEveryFlag keeps each command's page in step with tare help. A flag
// that the command shares with ab may stand on that page alone.
func TestManualHasEveryFlag(t *testing.T) {
	overview, err := exec.Command("tare", "help").Output()
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  `).FindAllStringSubmatch(string(overview), -1)
	if err != nil || len(commands) < 5 {
		t.Fatalf("%v\n%s", err, overview)
	}
	for _, command := range commands {
		name := command[1]
		var manual []byte
		for _, page := range []string{name, "ab"} {
			text, _ := os.ReadFile("../../docs/" + page + ".md")
			manual = append(manual, text...)
		}
		help, _ := exec.Command("tare", "help", name).Output()
		_, list, _ := strings.Cut(string(help), "\nFlags:\n")
		for _, flag := range regexp.MustCompile(`(?m)^  (-[a-z0-9-]+)`).FindAllStringSubmatch(list, -1) {
			if !regexp.MustCompile("[` ]" + flag[1] + "[ =`]").Match(manual) {
				t.Errorf("the manual of %s does not mention %s", name, flag[1])
			}
		}
	}
}
