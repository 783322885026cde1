package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tare/tare/internal/cli"
)

// buildBenchstat builds the real one, from the version of x/perf in go.mod.
func buildBenchstat(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "benchstat.exe")
	if out, err := exec.Command("go", "build", "-o", path, "golang.org/x/perf/cmd/benchstat").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return path
}

func runStat(args ...string) (stdout, stderr string, status int) {
	var out, errs bytes.Buffer
	status, _ = cli.Run(context.Background(), append([]string{"stat"}, args...), &out, &errs)
	return out.String(), errs.String(), status
}

// variedResults returns results with ties, zeros, gaps and several configurations.
// Values tie only where count is not zero, which makes all samples that large.
func variedResults(seed uint64, count int, note string) string {
	random := rand.New(rand.NewPCG(seed, 1))
	var out strings.Builder
	fmt.Fprintf(&out, "Unit text-B assume=exact\ngoos: linux\ngoarch: amd64\nnote: %s\n", note)
	for _, pkg := range []string{"ex/b", "ex/a"} {
		fmt.Fprintf(&out, "pkg: %s\n", pkg)
		for i, name := range []string{
			"Encode/format=json/size=2k-4", "Encode/format=json/size=10-4", "Encode/format=gob/size=2k-4", "Encode/format=gob/size=10-4",
			"Decode/format=json/size=1Mi-4", "Decode/format=gob/size=1Mi-4", "Hash-4", "Hash-16", "Größe",
		} {
			n, digits := count, 3
			if count == 0 {
				n, digits = []int{1, 3, 6, 12, 31, 55}[random.IntN(6)], 15
			}
			if i > 5 && random.IntN(3) == 0 {
				continue
			}
			time, bytes := math.Pow(9, float64(i))*(1+0.05*random.NormFloat64()), 4096*random.IntN(3)
			for range n {
				x := time * math.Exp(0.03*random.NormFloat64())
				fmt.Fprintf(&out, "Benchmark%s\t100\t%.*g ns/op", name, digits, x)
				if i < 4 {
					fmt.Fprintf(&out, "\t%.*g MB/s\t%.*g delta", digits, 1e3/x, digits, random.NormFloat64())
				}
				if count > 0 {
					fmt.Fprintf(&out, "\t%d B/op\t%d allocs/op\t%d text-B", bytes, i+random.IntN(2), 900+i+random.IntN(9)/8)
				}
				out.WriteString("\n")
			}
		}
	}
	return out.String()
}

// TestStatAgainstBenchstat holds each line of tare's to begin with all of benchstat's.
func TestStatAgainstBenchstat(t *testing.T) {
	benchstat := buildBenchstat(t)
	t.Chdir(t.TempDir())
	commands := [][]string{
		{"a"}, {"a", "b"}, {"b", "a", "c"}, {"a", "a"}, {"before=a", "a-label-that-is-wider-than-all-of-its-columns-together=b"},
		{"a", "noted"}, {"-ignore", "note", "a", "noted"}, {"-col", "note", "a", "noted"}, {"-col", "note@(y x)", "a", "noted"},
		{"-alpha", "0.1", "a", "b"}, {"-alpha", "0.00001", "a", "b"}, {"-alpha", "1", "a", "b"},
		{"-confidence", "0.5", "a", "b"}, {"-confidence", "0.999", "a", "b"}, {"-confidence", "1", "a"},
		{"-filter", ".unit:ns/op", "a", "b"}, {"-filter", ".unit:(B/s OR B/op) -pkg:ex/a", "a", "b"},
		{"-filter", "/format:json OR .name:/^H/", "a", "b"}, {"-filter", `.fullname:"Encode/format=gob/size=10-4"`, "a", "b"},
		{"-col", "/format", "a"}, {"-col", "/format@(gob json),.file", "a", "b"}, {"-col", ".file,/format@alpha", "-row", ".name /size /gomaxprocs", "a", "b"},
		{"-row", ".fullname@alpha", "a", "b"}, {"-table", ".name,pkg@alpha", "-row", "/size@num,/format,/gomaxprocs", "a", "b"},
		{"-table", "", "-row", "pkg,.fullname", "a", "b"}, {"-table", "/format", "-col", "pkg", "a"},
	}
	// These put series together, so sizes differ, and with ties benchstat is then wrong.
	merging := [][]string{
		{"-row", ".name", "a", "b"}, {"-row", ".name", "-ignore", ".fullname", "a", "b"}, {"-table", "goos", "a", "b"},
		{"-ignore", "/gomaxprocs,pkg", "a", "b"}, {"x=a", "x=b", "y=c"}, {"-col", "", "a", "b"}, {"-row", "", "a", "b"},
	}
	for i, count := range []int{0, 1, 3, 10, 27} {
		for j, name := range []string{"a", "b", "c", "noted"} {
			os.WriteFile(name, []byte(variedResults(uint64(10*i+j), count, "xxxy"[j:j+1])), 0o666)
		}
		all := commands
		if count == 0 || count > 25 {
			all = slices.Concat(commands, merging)
		}
		for _, args := range all {
			for _, format := range []string{"text", "csv"} {
				agreesWithBenchstat(t, benchstat, append([]string{"-format", format}, args...), fmt.Sprint("with ", count, " samples"))
			}
		}
	}
}

func agreesWithBenchstat(t *testing.T, benchstat string, args []string, inputs string) {
	var notes bytes.Buffer
	cmd := exec.Command(benchstat, args...)
	cmd.Stderr = &notes
	want, err := cmd.Output()
	got, stderr, status := runStat(args...)
	if err != nil || status != 0 || len(want) == 0 {
		t.Fatalf("%q: benchstat: %v %s\ntare: %d %s", args, err, &notes, status, stderr)
	}
	if own := strings.Join(regexp.MustCompile(`(?m)^[A-Z]+\d+: .*\n`).FindAllString(stderr, -1), ""); own != notes.String() {
		t.Errorf("%q %s: the notes are\n%swant\n%s", args, inputs, own, &notes)
	}
	if overflows(string(want)) {
		blanks := regexp.MustCompile(` +`)
		want, got = blanks.ReplaceAll(want, []byte(" ")), blanks.ReplaceAllString(got, " ")
	}
	wantLines, gotLines := strings.Split(string(want), "\n"), strings.Split(got, "\n")
	for i, line := range wantLines {
		cells, own := []string{line + " "}, []string{""}
		if len(gotLines) == len(wantLines) {
			own[0] = (gotLines[i] + " ")[:min(len(line), len(gotLines[i]))+1]
			if args[1] == "csv" && line != "" {
				cells, _ = csv.NewReader(strings.NewReader(line)).Read()
				own, _ = csv.NewReader(strings.NewReader(gotLines[i])).Read()
			}
		}
		if !slices.Equal(cells, own[:min(len(cells), len(own))]) {
			t.Errorf("%q %s: line %d differs in\n%s\nwant\n%s", args, inputs, i+1,
				strings.Join(gotLines[max(min(i, len(gotLines))-3, 0):min(i+1, len(gotLines))], "\n"), strings.Join(wantLines[max(i-3, 0):i+1], "\n"))
			return
		}
	}
}

// overflows reports whether benchstat has let "vs base" push a rule out of line,
// as it does over columns with nothing in them. Tare makes room instead.
func overflows(text string) bool {
	var above string
	for line := range strings.Lines(text) {
		if strings.Contains(line, "vs base") && strings.Contains(above, "│") && utf8.RuneCountInString(line) != utf8.RuneCountInString(above) {
			return true
		}
		above = line
	}
	return false
}

// TestStatManual runs each example in docs/stat.md, and wants just the output shown.
func TestStatManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/stat.md")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir("../../examples/results")
	examples := regexp.MustCompile(`(?m)^\$ tare stat (.*)\n((?:[^$\x60].*\n|\n)*)`).FindAllStringSubmatch(string(manual), -1)
	if len(examples) < 5 {
		t.Fatalf("found only %d examples", len(examples))
	}
	for _, example := range examples {
		var args []string
		for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(example[1], -1) {
			args = append(args, strings.Trim(word, "'"))
		}
		stdout, stderr, status := runStat(args...)
		got := stdout + stderr
		if status != 0 {
			got += fmt.Sprintf("[exit status %d]\n", status)
		}
		if got != example[2] {
			t.Errorf("tare stat %s printed\n%s\nand the manual has\n%s", example[1], got, example[2])
		}
	}
}

func TestUnmarkedUTF16IsNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for command, line := range map[string]string{
		"stat": "BenchmarkA 1 5 ns/op\n",
		"gc":   "gc 1 @0.1s 3%: 1+4+1 ms clock, 2+1/3/6+1 ms cpu, 4->4->2 MB, 4 MB goal, 4 P\n",
	} {
		os.WriteFile("wide.log", []byte(strings.Join(strings.Split(line, ""), "\x00")+"\x00"), 0o666)
		var output bytes.Buffer
		status, _ := cli.Run(t.Context(), []string{command, "wide.log"}, &output, &output)
		if status != 2 || !regexp.MustCompile(`tare: wide.log .*line 1 .*UTF-16`).Match(output.Bytes()) {
			t.Errorf("tare %s: exit status %d: %s", command, status, &output)
		}
	}
}

// writeManyResults writes count samples of each of so many benchmarks, as go test -benchmem does.
func writeManyResults(t testing.TB, path string, benchmarks, count int, seed uint64) {
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	defer out.Flush()
	suite, noise := rand.New(rand.NewPCG(0, 0)), rand.New(rand.NewPCG(seed, 1))
	fmt.Fprint(out, "goos: linux\ngoarch: amd64\npkg: ex/a\n")
	for i := range benchmarks {
		time, bytes := math.Pow(10, 1+5*suite.Float64()), suite.IntN(5000)
		for range count {
			x := time * math.Exp(0.02*noise.NormFloat64())
			fmt.Fprintf(out, "BenchmarkOp%d/size=%d-8  \t%8d\t%10.*f ns/op\t%8d B/op\t%8d allocs/op\n",
				i/10, i%10, int(1e9/time), max(3-int(math.Log10(x)), 0), x, bytes, bytes/100)
		}
	}
}

// FuzzStat wants a report in every format, or else a refusal, from any two inputs.
func FuzzStat(f *testing.F) {
	f.Add("pkg: a\nBenchmarkA/n=1-2 1 5 ns/op 0 B/op\nBenchmarkA/n=1-2 1 6 ns/op 0 B/op\n", "cpu: b\nBenchmarkA/n=1-2 1 0 ns/op 1 B/op\nBenchmarkA/n=1-2 1 -1 ns/op\n--- FAIL: BenchmarkB\n", uint8(0))
	f.Add("Unit x assume=exact\nBenchmarkA/n=1 1 1e-300 x 2 x\n", "BenchmarkA/n=2 1 1e99 x\nBenchmarkA/n=1 1 1e99 x\n", uint8(5))
	f.Fuzz(func(t *testing.T, old, new string, choice uint8) {
		dir := t.TempDir()
		args := []string{filepath.Join(dir, "old"), filepath.Join(dir, "new")}
		os.WriteFile(args[0], []byte(old), 0o666)
		os.WriteFile(args[1], []byte(new), 0o666)
		for i, flag := range []string{"-col=/n", "-row=.name", "-outliers=iqr", "-delta-test=ttest", "-sort=delta", "-table=", "-ascii"} {
			if choice>>i&1 == 1 {
				args = append(args, flag)
			}
		}
		for _, format := range []string{"text", "csv", "json", "markdown", "html"} {
			stdout, stderr, status := runStat(append(args, "-format", format)...)
			if refused := strings.Contains(stderr, "no benchmark results") || strings.Contains(stderr, "tare: read ") || strings.Contains(stderr, "saved run"); (status != 0 || stdout == "") && !refused {
				t.Errorf("-format %s: status %d: %s", format, status, stderr)
			}
		}
	})
}
