package asm

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/workspace/disasm"
)

const program = `package main

import "sync/atomic"

var modulus, other uint32 = 7, 9
var count atomic.Int64
var data = make([]uint32, 100)

func mix(h, x uint32) uint32 { return h*31 ^ x }

//go:noinline
func sum(x []uint32, n int) (h uint32) {
	for i := range x {
		h = mix(h, x[i])
		h += modulus
	}
	return h
}

//go:noinline
func keep(p *[4]int) { p[0] = int(count.Add(1)) }

//go:noinline
func frame(a, b int) int {
	var local [4]int
	keep(&local)
	return a<<3 ^ b
}

//go:noinline
func variable() uint32 { println("text"); return modulus }

//go:noinline
func wrap(h, x uint32) uint32 { return mix(h, x) }

func main() { println(wrap(1, 2), sum(data, 100), frame(1, 2), variable(), other) }
`

var edited = strings.NewReplacer(
	"for i := range x", "for i := 0; i < n; i++",
	"h += modulus", "h /= modulus",
	"func mix", "//go:noinline\nfunc mix",
	"a<<3 ^ b", "b<<3 ^ a",
	"return modulus }", "return other }",
).Replace(program)

// build compiles a program, and returns a side whose declarations in it are all the user's.
func build(t *testing.T, source string, env []string, flags ...string) *Side {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", "program", "-ldflags=-w"}, flags, []string{"main.go"})...)
	for _, setting := range env {
		if folder, ok := strings.CutPrefix(setting, "PATH="); ok {
			cmd.Path = filepath.Join(folder, "go")
		}
	}
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), env)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	file := gosource.Parse("main.go", []byte(source))
	quote := func(f profdiff.Frame) (Source, string) {
		if decl := file.At(f.Line); decl != nil && filepath.Base(f.File) == "main.go" {
			return Source{File: "main.go", Line: f.Line, Code: strings.TrimSpace(file.Line(f.Line))}, "main." + decl.Name
		}
		return Source{File: f.File, Line: f.Line}, ""
	}
	owner := func(f profdiff.Frame) string {
		_, declared := quote(f)
		return declared
	}
	return &Side{Path: filepath.Join(dir, "program"), Owner: owner, Quote: quote}
}

// sample gives a side a profile from the binary at path, loaded far from its own
// addresses, with ten samples on each instruction of a function that matches a pattern.
func sample(t *testing.T, side *Side, path, function, pattern string) {
	const shift = 0x55d0_1234_5000
	b, err := disasm.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	f, _ := b.Lookup(function)
	mapping := &pprof.Mapping{ID: 1, File: path}
	p := &pprof.Profile{
		SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
		Mapping:    []*pprof.Mapping{mapping},
	}
	for _, in := range b.Instructions(f) {
		if !regexp.MustCompile(pattern).MatchString(in.Form) {
			continue
		}
		id := uint64(len(p.Location) + 1)
		p.Function = append(p.Function, &pprof.Function{ID: id, Name: function, Filename: in.File})
		p.Location = append(p.Location, &pprof.Location{
			ID: id, Mapping: mapping, Address: shift + f.Entry + uint64(in.Offset),
			Line: []pprof.Line{{Function: p.Function[id-1], Line: int64(in.Line)}},
		})
		p.Sample = append(p.Sample, &pprof.Sample{Location: p.Location[id-1 : id], Value: []int64{10, 1e8}})
	}
	var content bytes.Buffer
	if err := p.Write(&content); err != nil {
		t.Fatal(err)
	}
	file, err := profdiff.Parse(content.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	side.Profiles = append(side.Profiles, file)
}

// list returns the functions by name, and the codes of the warnings.
func list(r Request) (map[string]Function, []string) {
	functions, warnings := List(r)
	named := make(map[string]Function)
	for _, f := range functions {
		named[f.Name] = f
	}
	var codes []string
	for _, w := range warnings {
		codes = append(codes, w.Code)
	}
	return named, codes
}

// wantRows checks that each pattern matches a row, written as "change|mark|text|inlined|source|head's share".
func wantRows(t *testing.T, f Function, patterns ...string) {
	t.Helper()
	var rows string
	for _, r := range f.Rows {
		rows += fmt.Sprintf("%s|%s|%s|%s|%s|%.2f\n", r.Change, r.Mark, r.Text, r.Inlined, r.Code, r.Head)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(rows) {
			t.Errorf("no row of %s matches %s:\n%s", f.Name, pattern, rows)
		}
	}
}

func TestDifference(t *testing.T) {
	targets := map[string][]string{
		"linux/amd64":   {"GOOS=linux", "GOARCH=amd64"},
		"darwin/arm64":  {"GOOS=darwin", "GOARCH=arm64"},
		"windows/amd64": {"GOOS=windows", "GOARCH=amd64"},
	}
	for _, root := range filepath.SplitList(os.Getenv("TARE_TEST_GOROOTS")) {
		targets[filepath.Base(root)] = []string{"PATH=" + filepath.Join(root, "bin"), "GOROOT=", "GOTOOLCHAIN=local"}
	}
	for name, env := range targets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sides := [2]*Side{build(t, program, env), build(t, edited, env)}
			sample(t, sides[base], sides[base].Path, "main.sum", `^(XOR|EOR)`)
			sample(t, sides[head], sides[head].Path, "main.sum", `DIV`)
			got, warnings := list(Request{Sides: sides, Named: []string{"main.sum", "main.keep", "main.frame", "main.variable", "main.wrap"}})
			if warnings != nil {
				t.Errorf("warned of %v", warnings)
			}

			sum := got["main.sum"]
			wantRows(t, sum,
				`added\|bounds check\|CMP.*\|h = mix\(h, x\[i\]\)\|.*\nadded\|bounds check\|[JB]`,
				`added\|call\|CALL main.mix\(SB\)`,
				`added\|division\|.*\|h /= modulus\|1.00`,
				`added\|spill\|`, `added\|reload\|`,
				`removed\|\|(XOR|EOR).*\|main.mix\|`,
				`.*main.modulus\(SB\)`)
			for mark, want := range map[Mark]int{Bounds: 1, Call: 1, Division: 1} {
				if sum.Base.Marks[mark] != 0 || sum.Head.Marks[mark] != want || sum.Added.Marks[mark] != want {
					t.Errorf("%ss: %v in base, %v in head, %v added", mark, sum.Base.Marks, sum.Head.Marks, sum.Added.Marks)
				}
			}
			if !slices.Equal(sum.CallsAdded, []string{"main.mix"}) || sum.CallsRemoved != nil {
				t.Errorf("calls: %v added, %v removed", sum.CallsAdded, sum.CallsRemoved)
			}
			if f := got["main.keep"]; f.Shows != Identical || f.Rows != nil {
				t.Errorf("code that only moved shows %s: %+v", f.Shows, f.Rows)
			}
			if f := got["main.frame"]; f.Shows != Equivalent {
				t.Errorf("code with other registers and slots shows %s: %+v", f.Shows, f.Rows)
			}
			wantRows(t, got["main.variable"], `removed.*main.modulus`, `added.*main.other`)
			wantRows(t, got["main.wrap"], `removed\|\|(XOR|EOR).*\|main.mix\|`, `\|\|RET\|\|`)

			// With no cause, it is the hot function that differs.
			if got, _ := list(Request{Sides: sides}); len(got) != 1 || got["main.sum"].Shows != Difference {
				t.Errorf("with no cause: %+v", got)
			}
			if rivals, _ := List(Request{Sides: sides, Rivals: true}); len(rivals) != 2 || rivals[0].Head != nil || rivals[1].Base != nil {
				t.Errorf("rivals: %+v", rivals)
			}
		})
	}
}

func TestSamplesOfStrippedLayouts(t *testing.T) {
	links := map[string][]string{"internal": {"-ldflags=-s -randlayout=7"}}
	if _, err := exec.LookPath("gcc"); err == nil && runtime.GOOS == "linux" {
		links["external"] = []string{"-ldflags=-s -randlayout=7 -linkmode=external"}
	}
	side := build(t, edited, nil)
	for name, flags := range links {
		side.Profiles = nil
		layout := build(t, edited, nil, flags...)
		sample(t, side, layout.Path, "main.sum", `DIV`)
		got, warnings := list(Request{Sides: [2]*Side{head: side}})
		if len(got) != 1 || warnings != nil {
			t.Errorf("%s: got %v and warnings %v", name, got, warnings)
		}
		wantRows(t, got["main.sum"], `\|division\|.*\|1.00`, `\|\|\|\|\|0.00`)

		layout.Profiles = side.Profiles
		got, warnings = list(Request{Sides: [2]*Side{head: layout}})
		if !slices.Equal(warnings, []string{"asm-stripped"}) {
			t.Errorf("%s: a stripped binary gives warnings %v", name, warnings)
		}
		wantRows(t, got["main.sum"], `\|division\|.*\|1.00`, `.*data\(SB\)`)
	}

	for want, r := range map[string]Request{
		"asm-no-samples": {Sides: [2]*Side{head: side}, Focus: regexp.MustCompile("absent").MatchString},
		"asm-unreadable": {Sides: [2]*Side{head: {Path: "asm.go"}}},
	} {
		if got, warnings := list(r); len(got) > 0 || !slices.Equal(warnings, []string{want}) {
			t.Errorf("got %v and warnings %v, want only %s", got, warnings, want)
		}
	}
}

func TestCommonOfLongLists(t *testing.T) {
	var lists [2][]string
	for i := range gosource.MostCommon + 500 {
		lists[base] = append(lists[base], fmt.Sprint(i))
	}
	lists[head] = slices.Concat([]string{"first"}, lists[base], []string{"last"})
	matches := common(lists, [2]int{}, [2]int{len(lists[base]), len(lists[head])})
	if len(matches) != len(lists[base]) {
		t.Errorf("matched %d of %d", len(matches), len(lists[base]))
	}
}
