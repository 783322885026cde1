package gotest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tare/tare/internal/cache"
	"github.com/tare/tare/internal/proc"
)

// A linkCommand is how the go command linked a binary. Running the linker
// directly takes about half the time of asking the go command again.
type linkCommand struct {
	dir      string
	env      []string
	args     []string // the linker, its flags, and last the main archive
	canAlign bool

	busy sync.Mutex // two sides may want the same layout of one binary
}

// Layouts reports whether b can be linked again with its functions shuffled,
// and whether they can be aligned too.
func (b *Binary) Layouts() (shuffle, align bool) {
	return b.link != nil, b.link != nil && b.link.canAlign
}

// Layout returns b with its functions, its variables and the first objects on its
// heap where seed puts them. With align, each function starts on a cache line,
// which removes the largest effect of their order.
func (b *Binary) Layout(ctx context.Context, seed int, align bool, store *cache.Cache) (*Binary, error) {
	b.link.busy.Lock()
	defer b.link.busy.Unlock()
	flags := []string{"-s", "-w", "-randlayout=" + strconv.Itoa(seed)}
	if align {
		flags = append(flags, "-funcalign=64")
	}
	key := cache.Key(append(flags, "layout", b.Hash)...)
	// Some tests look at their binary's name, so only the folder differs.
	dir := filepath.Join(b.layoutDir(), key)
	shuffled := *b
	shuffled.seed = seed
	shuffled.Path = filepath.Join(dir, filepath.Base(b.Path))
	if _, err := os.Stat(shuffled.Path); err == nil {
		return &shuffled, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	if store.Get(key, shuffled.Path) {
		return &shuffled, nil
	}

	imports := filepath.Join(dir, "importcfg")
	if err := b.link.shiftData(imports, seed); err != nil {
		return nil, err
	}
	// Of a flag that is given twice, the later value counts.
	flags = append(flags, "-importcfg", imports, "-o", shuffled.Path)
	last := len(b.link.args) - 1
	cmd := exec.Command(b.link.args[0], slices.Concat(b.link.args[1:last], flags, b.link.args[last:])...)
	cmd.Dir = b.link.dir
	cmd.Env = append(cmd.Environ(), b.link.env...)
	var output tail
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := proc.Run(ctx, cmd); err != nil {
		os.Remove(shuffled.Path)
		if ctx.Err() != nil {
			return nil, err
		}
		return nil, fmt.Errorf("link another layout of %s: %w\n%s\nuse -plain to measure the binary as built", filepath.Base(b.Path), err, &output)
	}
	// Flushed, the file cannot be cached in part after a crash, and the
	// kernel will not write it out later, in the middle of a sample.
	if file, err := os.OpenFile(shuffled.Path, os.O_RDONLY, 0); err == nil {
		_ = file.Sync()
		file.Close()
	}
	store.Put(key, shuffled.Path)
	return &shuffled, nil
}

// shiftData writes a copy of the linker's import configuration that moves all
// variables by up to a page. They lie after the build information, so one more
// setting in that, as long as need be, pushes them along.
func (l *linkCommand) shiftData(path string, seed int) error {
	config, err := os.ReadFile(l.args[slices.Index(l.args, "-importcfg")+1])
	if err != nil {
		return err
	}
	const anchor = `\nbuild\t-compiler=`
	padding := strings.Repeat("x", 32*rand.New(rand.NewPCG(uint64(seed), 0)).IntN(128))
	return os.WriteFile(path, bytes.Replace(config, []byte(anchor), []byte(`\nbuild\ttare.padding=`+padding+anchor), 1), 0o644)
}

// DropLayouts frees the disk that b's layouts take, outside the cache.
func (b *Binary) DropLayouts() {
	if b.link != nil {
		_ = os.RemoveAll(b.layoutDir()) // the scratch folder goes in the end anyway
	}
}

func (b *Binary) layoutDir() string { return filepath.Join(filepath.Dir(b.Path), "layouts") }

// findLink returns the link command in the output of go test -x -work, or nil.
func (g *Go) findLink(trace string) *linkCommand {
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
	link := &linkCommand{dir: g.Dir, args: args[start:], canAlign: g.atLeast("go1.25")}
	for i, arg := range link.args {
		link.args[i] = strings.ReplaceAll(arg, "$WORK", work)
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
