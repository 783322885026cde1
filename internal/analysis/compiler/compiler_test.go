package compiler

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/gosource"
)

const library = `package lib

var Kept *int

func Mix(n int) int {
	n ^= n>>1 ^ n<<2 ^ n>>3 ^ n<<4 ^ n>>5 ^ n<<6 ^ n>>7 ^ n<<8
	n ^= n>>1 ^ n<<2 ^ n>>3 ^ n<<4 ^ n>>5 ^ n<<6 ^ n>>7 ^ n<<8
	return n&n + n - n - -(^n)
}

func Fresh() *int { return new(int) }

//go:noinline
func Read(p *int) int {
	return *p
}
`

const user = `package main

import "example.com/m/lib"

func pair(s []int, i int) int {
	_ = s[3]
	sum := s[0]
	sum += s[2]
	return sum + s[i]
}

func main() {
	n := lib.Mix(1)
	lib.Kept = lib.Fresh()
	println(lib.Read(&n), pair(nil, 1))
}
`

// compile returns the decisions on the sources, after some replacements in them.
func compile(t *testing.T, flags []string, edits ...string) Side {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	dir = filepath.Join(dir, "a b")
	os.MkdirAll(filepath.Join(dir, "lib"), 0o755)
	files := make(map[string]*gosource.File)
	for name, source := range map[string]string{"go.mod": "module example.com/m\ngo 1.22\n", "lib/lib.go": library, "main.go": user} {
		path, content := filepath.Join(dir, name), []byte(strings.NewReplacer(edits...).Replace(source))
		os.WriteFile(path, content, 0o644)
		files[filepath.ToSlash(path)] = gosource.Parse(path, content)
	}
	log, err := Ask(t.Context(), Build{Flags: flags, Package: "example.com/m", Scratch: dir, Locate: strings.Clone, Command: func(args ...string) *exec.Cmd {
		cmd := exec.Command("go", args...)
		cmd.Dir = dir
		return cmd
	}}, []string{"example.com/m", "example.com/m/lib"})
	if err != nil {
		t.Fatal(err)
	}
	return Side{log, func(at gosource.Position) (string, *gosource.Decl) {
		if decl := files[at.File].At(at.Line); decl != nil {
			return decl.Name, decl
		}
		return "", nil
	}}
}

func describe(changes []Change) (lines []string) {
	for _, c := range changes {
		line := fmt.Sprintf("%s:%d in %s", c.Function, c.Origin.Line, c.Host)
		switch c.Kind {
		case NotInlinable:
			line += fmt.Sprintf(" costs %d, was %d, of %d", c.Cost, c.Former.Cost, c.Budget)
		case Bounds:
			line += " checks"
		default:
			last := c.Flow[len(c.Flow)-1]
			line += fmt.Sprintf(" lets out %s by %s on line %d", c.Subject, last.How, last.Line)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestGained(t *testing.T) {
	base := compile(t, nil)
	shift := []string{"var Kept", "\n\n\nvar Kept", "func pair", "\n\nfunc pair", "func main() {", "func main() {\n// moved"}
	for name, c := range map[string]struct {
		edits, gained []string
	}{
		"inlining": {edits: []string{"return n&n +", "n += n>>9\nreturn n&n +"}, gained: []string{"Mix:8 in Mix costs 83, was 78, of 80"}},
		"escape": {edits: []string{"return *p", "Kept = p\nreturn *p"}, gained: []string{
			"Read:17 in Read lets out p by assign on line 18", "main:16 in main lets out n by call parameter on line 18",
		}},
		"bounds": {
			edits:  []string{"\t_ = s[3]\n", ""},
			gained: []string{"pair:8 in pair checks", "pair:9 in pair checks"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			head := compile(t, nil, slices.Concat(shift, c.edits)...)
			if gained, lost := describe(head.Gained(base)), describe(base.Gained(head)); !slices.Equal(gained, c.gained) || len(lost) > 0 {
				t.Errorf("head gained %q and lost %q", gained, lost)
			}
		})
	}
}

func TestKeepsTheUsersFlags(t *testing.T) {
	t.Parallel()
	log := compile(t, []string{"-gcflags=example.com/...=-B"}).Log
	if len(log) == 0 || slices.ContainsFunc(log, func(d Decision) bool { return d.Kind == Bounds }) {
		t.Errorf("with -B the decisions are %+v", log)
	}
	flags := []string{"-gcflags", "all=-N", "-gcflags=-d=x=1", "-gcflags=m/a/...=-l"}
	for path, want := range map[string]string{"m": "-d=x=1", "m/a": "-l", "m/ab": "-N"} {
		if got := compilerFlags(flags, path, path == "m"); got != want {
			t.Errorf("%s gets %q, want %q", path, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"file":"/a.go"}
{"range":{"start":{"line":4}},"code":"escape","message":"p escapes to heap","relatedInformation":[{"message":"escflow: from &p (address-of)"},{"message":"inlineLoc"}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		var log Log
		log.read([]byte(content), func(file string, line, _ int) gosource.Position { return gosource.Position{File: file, Line: line} })
		for _, d := range log {
			if d.Kind < Escapes || d.Kind > NotInlinable {
				t.Errorf("read %+v", d)
			}
		}
	})
}
