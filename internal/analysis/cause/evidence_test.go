package cause

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// unedited is the file that both sides share.
const unedited = `package m
func Bench() { Parse(); Other() }
func Other() { middle(size()) }
func middle(n int) { leaf(n) }
func leaf(n int) { keep = make([]byte, n) }
func fixed() { keep = make([]byte, limit) }
func build() { keep = new(Reader) }
`

// costs gives the value of each stack, which is written from the outermost function inwards.
// A frame f+2 is two lines below the start of f, and f.func1 is a closure in it.
// A name that no file declares is a library's.
type costs map[string]float64

// profiles gives the costs of the base and the head, by metric.
type profiles map[profdiff.Metric][2]costs

// evidenceOf builds the evidence of one round on two versions of the file edit.go, or on
// the head alone if the base's version is empty. Nothing in it depends on the machine.
func evidenceOf(t *testing.T, versions [2]string, all profiles) *Evidence {
	var code [2]*Code
	for side, version := range versions {
		if version == "" {
			continue
		}
		code[side] = NewCode(filepath.Base)
		dir := t.TempDir()
		for name, text := range map[string]string{"lib.go": unedited, "edit.go": "package m\n" + version} {
			path := filepath.ToSlash(filepath.Join(dir, name))
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
			code[side].Add("m", path)
		}
	}
	e := NewEvidence(NewBuild(code))
	for m, sides := range all {
		for side, stacks := range sides {
			if code[side] == nil {
				continue
			}
			p := new(profdiff.Profile)
			for stack, value := range stacks {
				var frames []profdiff.Frame
				for _, word := range slices.Backward(strings.Fields(stack)) {
					frames = append(frames, frameOf(code[side], word))
				}
				p.Stacks = append(p.Stacks, profdiff.Stack{Frames: frames, Value: value})
			}
			e.AddProfile(m, side, p)
		}
	}
	return e
}

func frameOf(c *Code, word string) profdiff.Frame {
	name, below, _ := strings.Cut(word, "+")
	offset, _ := strconv.Atoi(below)
	for path := range c.packages {
		if decl := c.file(path).Lookup(profdiff.Declared(name)); decl != nil {
			at := gosource.Position{File: path, Line: decl.First + offset}
			return profdiff.Frame{Function: "m." + name, Symbol: "m." + name, Position: at}
		}
	}
	return profdiff.Frame{Function: name, Symbol: name}
}

// A timing is what the runtime measured of one operation.
type timing struct {
	wall, cpu   float64 // seconds
	collections int
}

// timed gives e two rounds in which each side measured exactly the same.
func timed(e *Evidence, sides [2]timing) *Evidence {
	for side, s := range sides {
		sample := &result.Sample{
			N: 1, CPU: time.Duration(s.cpu * float64(time.Second)), Collections: s.collections,
			Values: map[string]float64{metric.Time: s.wall},
		}
		e.CPUSamples[side] = []*result.Sample{sample, sample}
	}
	return e
}

func causesOf(e *Evidence) []Cause {
	var s Subject
	e.Explain(&s)
	return s.Causes
}

// checkCauses compares all the causes, in order, with lines that each gives the start of.
func checkCauses(t *testing.T, e *Evidence, want ...string) {
	t.Helper()
	var got []string
	for _, c := range causesOf(e) {
		got = append(got, fmt.Sprintf("%s %s %s:%d %s %s", c.Kind, c.Direction, c.File, c.Line, c.Function, c.Message))
		if (c.Remedy == "") != (c.Direction == Better) && len(c.Costs) > 0 {
			t.Errorf("%s has the remedy %q", got[len(got)-1], c.Remedy)
		}
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Fatalf("the causes are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func swapped[T any](sides [2]T) [2]T { return [2]T{sides[Head], sides[Base]} }
