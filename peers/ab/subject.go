//go:build linux

package main

import (
	"bytes"
	"debug/buildinfo"
	"embed"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tare/tare/internal/sys/procfs"
)

//go:embed testdata
var sources embed.FS

var sides = []string{"base", "head"}

// A subject is a repository of two commits, with each one's test binaries beside it.
type subject struct {
	tools, root string
	percent     int // that head takes more time
}

func (s subject) folder(i int) string { return filepath.Join(s.root, fmt.Sprint("work", i)) }

// make commits a base, and a head. As in most real commits, head also gains a
// function, which moves the others.
func (s subject) make() error {
	work, _ := fs.Sub(sources, "testdata/"+*workloads)
	var errs []error
	write := func(path, text string) { errs = append(errs, os.WriteFile(path, []byte(text), 0o644)) }
	do := func(dir, program string, args ...string) {
		_, err := run(dir, nil, program, args...)
		errs = append(errs, err)
	}
	for i := range *packages {
		errs = append(errs, os.CopyFS(s.folder(i), work))
	}
	write(filepath.Join(s.root, "go.mod"), "module example.com/known\n\ngo 1.24\n")
	do(s.root, "git", "init", "-q")
	for side, extra := range []string{"", "\n//go:noinline\nfunc version() string { return jobs[0].name }\n\nvar Version = version()\n"} {
		for i := range *packages {
			write(filepath.Join(s.folder(i), "size.go"), fmt.Sprintf("package work\n\nconst batch, benchmarks = %d, %d\n%s", 100+side*s.percent, *benchmarks, extra))
			do(s.folder(i), "go", "test", "-c", "-o", s.binary(i, sides[side]))
		}
		do(s.root, "git", "add", "-A")
		do(s.root, "git", "-c", "user.name=ab", "-c", "user.email=ab@example.com", "commit", "-q", "-m", sides[side])
	}
	return errors.Join(errs...)
}

func (s subject) binary(i int, side string) string {
	return fmt.Sprint(s.root, "-", i, "-", side, ".test")
}

// forget empties tare's cache of all but its linker, which a user builds once for
// each release of Go.
func forget(cache string) error {
	entries, _ := filepath.Glob(filepath.Join(cache, "*", "*"))
	for _, entry := range entries {
		if info, err := buildinfo.ReadFile(entry); err == nil && info.Path != "cmd/link" {
			if err := os.Remove(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s subject) askTare() (a answer, err error) {
	cache := filepath.Join(s.tools, "cache")
	if err := forget(cache); err != nil {
		return a, err
	}
	cmd := exec.Command(filepath.Join(s.tools, "tare"), "ab", "-base", "HEAD~1", "-head", "HEAD", "-format", "json", "./...")
	cmd.Args = append(cmd.Args, "-tolerance", *tolerance)
	var out, complaints bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.root, &out, &complaints
	cmd.Env = append(os.Environ(), "TARE_RUNS="+filepath.Join(s.tools, "runs"), "TARE_CACHE="+cache)
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return a, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for waiting := true; waiting; {
		select {
		case err = <-done:
			waiting = false
		case <-time.After(100 * time.Millisecond):
			// This leaves out the process's children, which its resource usage would count.
			_, peak := procfs.Memory(procfs.Root(), cmd.Process.Pid)
			a.peak = max(a.peak, float64(peak)/1e6)
		}
	}
	a.took = time.Since(start)
	var report struct{ Comparisons []row }
	if err = errors.Join(err, json.Unmarshal(out.Bytes(), &report)); err != nil {
		return a, fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	a.rows = slices.DeleteFunc(report.Comparisons, func(r row) bool { return r.Unit != "sec/op" })
	return a, nil
}

func (s subject) askRecipe() (a answer, err error) {
	start := time.Now()
	results := make([][]byte, len(sides))
	for range 10 {
		for side, name := range sides {
			for i := range *packages {
				out, err := run(s.folder(i), nil, s.binary(i, name), "-test.run=^$", "-test.bench=.")
				if err != nil {
					return a, err
				}
				results[side] = append(results[side], out...)
			}
		}
	}
	for side, name := range sides {
		if err := os.WriteFile(filepath.Join(s.tools, name), results[side], 0o644); err != nil {
			return a, err
		}
	}
	out, err := run(s.tools, nil, filepath.Join(s.tools, "benchstat"), append([]string{"-format", "csv"}, sides...)...)
	if err != nil {
		return a, err
	}
	a.took = time.Since(start)
	reader := csv.NewReader(bytes.NewReader(out))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	lines, err := reader.ReadAll()
	for _, cells := range lines {
		if len(cells) == 7 && strings.HasPrefix(cells[6], "p=") {
			// Its ~ says only that it saw no change.
			verdict := map[byte]string{'+': "worse", '-': "better", '~': "unsure"}[cells[5][0]]
			a.rows = append(a.rows, row{Verdict: verdict, Low: math.NaN(), High: math.NaN()})
		}
	}
	return a, err
}
