package gocmd

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Link is how the go command linked a binary. Running the linker
// directly takes about half the time of asking the go command again.
type Link struct {
	Go       *Go
	Args     []string // the linker, its flags, and last the main archive
	CanAlign bool     // the linker has -funcalign

	// Busy is for whoever links again: two sides may want the same layout of one binary.
	Busy sync.Mutex

	env []string
}

// Command returns the command that links again, without symbols, using the given linker.
func (l *Link) Command(linker string, flags ...string) *exec.Cmd {
	// Of a flag that is given twice, the later value counts.
	last := len(l.Args) - 1
	cmd := exec.Command(linker, slices.Concat(l.Args[1:last], []string{"-s", "-w"}, flags, l.Args[last:])...)
	cmd.Dir = l.Go.Dir
	cmd.Env = append(cmd.Environ(), l.env...)
	return cmd
}

// findLink returns the link command in the output of go test -x -work, or nil.
func (g *Go) findLink(trace string) *Link {
	var work string
	var args []string
	for line := range strings.Lines(trace) {
		line = strings.TrimSpace(line)
		if dir, ok := strings.CutPrefix(line, "WORK="); ok {
			work = dir
		} else if strings.Contains(line, "importcfg.link") && strings.Contains(line, " -o ") {
			args = traceWords(line)
		}
	}
	// Variables, and any -toolexec wrapper, come before the linker.
	start := slices.IndexFunc(args, func(word string) bool {
		return strings.TrimSuffix(filepath.Base(word), ".exe") == "link"
	})
	if work == "" || start < 0 || !slices.Contains(args, "-importcfg") {
		return nil
	}
	link := &Link{Go: g, Args: args[start:], CanAlign: g.AtLeast("go1.25")}
	for i, arg := range link.Args {
		link.Args[i] = strings.ReplaceAll(arg, "$WORK", work)
	}
	// The go command hands its settings, such as GOAMD64, to its tools.
	for name, value := range g.vars {
		link.env = append(link.env, name+"="+value)
	}
	link.env = slices.Concat(g.Env, link.env, []string{"GOGC=400"})
	return link
}

// traceWords splits a command as go -x prints it: words that need it are Go
// string literals, and the values of variables are in single quotes.
func traceWords(line string) []string {
	var words []string
	for ; line != ""; line = strings.TrimLeft(line, " ") {
		word, _, _ := strings.Cut(line, " ")
		size := len(word)
		if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
			word, _ = strconv.Unquote(quoted)
			size = len(quoted)
		} else if name, _, ok := strings.Cut(word, "='"); ok {
			if end := strings.Index(line[len(name)+2:], "' "); end >= 0 {
				size = len(name) + 2 + end + 1
				word = line[:size]
			}
		}
		words, line = append(words, word), line[size:]
	}
	return words
}
