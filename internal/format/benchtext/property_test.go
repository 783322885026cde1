package benchtext

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// cleanText draws what go test might print.
func cleanText(t *rapid.T) string {
	name := rapid.SampledFrom([]string{"A", "A-2", "AB-2", "Größe/n=1+2#01-16", "_x/BenchmarkY-128"})
	value := rapid.StringMatching(`[1-9][0-9]{0,17}(\.[0-9]{1,6})?|-?0\.0{0,3}[1-9]|[1-9]e\+0[1-9]`)
	shapes := [][]string{{"ns/op"}, {"ns/op", "B/op", "allocs/op"}, {"ns/op", "MB/s", "µs/item", "score"}, {"build-ns/op"}}
	text := "Unit score better=higher\n"
	for range rapid.IntRange(1, 3).Draw(t, "packages") {
		text += fmt.Sprintf("goos: linux\ngoarch: amd64\npkg: ex/p%d\ncpu: Some CPU @ 2GHz\nbranch: b%[1]d\n", rapid.IntRange(0, 2).Draw(t, "pkg"))
		for range rapid.IntRange(1, 12).Draw(t, "results") {
			text += fmt.Sprintf("%-30s\t%8d", prefix+name.Draw(t, "name"), rapid.IntRange(1, 1e9).Draw(t, "n"))
			for _, unit := range rapid.SampledFrom(shapes).Draw(t, "units") {
				text += fmt.Sprintf("\t%10s %s", value.Draw(t, "value"), unit)
			}
			text += "\n"
		}
		text += "PASS\nok  \tex/p\t1.5s\n"
	}
	return text
}

// contents returns the values by configuration, name and unit.
func contents(f *File) map[string][]float64 {
	all := make(map[string][]float64)
	for _, s := range f.Series {
		for i, unit := range s.Shape.Units {
			all[fmt.Sprint(s.Config.Settings, s.Name, len(s.Shape.Units), unit.Tidy)] = s.Values(i)
		}
	}
	return all
}

func TestReadAgreesWithBenchfmt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := cleanText(t)
		want := make(map[string][]float64)
		for r := benchfmt.NewReader(strings.NewReader(text), ""); r.Scan(); {
			if result, ok := r.Result().(*benchfmt.Result); ok {
				var settings []Setting
				for _, c := range result.Config {
					settings = append(settings, Setting{c.Key, string(c.Value)})
				}
				for _, v := range result.Values {
					key := fmt.Sprint(settings, string(result.Name), len(result.Values), v.Unit)
					want[key] = append(want[key], v.Value)
				}
			}
		}
		if diff := cmp.Diff(want, contents(mustRead(t, text))); diff != "" {
			t.Fatal(diff)
		}
	})
}

func eachLine(edit func(i int, line string) string) func(string) string {
	return func(text string) string {
		lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		for i, line := range lines {
			lines[i] = edit(i, line)
		}
		return strings.Join(lines, "\n") + "\n"
	}
}

func replacing(old, new string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, old, new) }
}

func inUTF16(order binary.AppendByteOrder, mark string) func(string) string {
	return func(text string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(mark + strings.ReplaceAll(text, "\n", "\r\n"))) {
			out = order.AppendUint16(out, unit)
		}
		return string(out)
	}
}

func TestResavingChangesNothing(t *testing.T) {
	asEvents := func(text string) string {
		var pairs []string
		for piece := range strings.SplitAfterSeq(text, "\t") {
			pairs = append(pairs, "ex/p", piece)
		}
		return events(pairs...)
	}
	stamped := eachLine(func(i int, line string) string { return fmt.Sprintf("2026-01-02T03:04:%02d.%dZ %s", i%60, i*i, line) })
	ways := map[string]func(string) string{
		"CRLF": replacing("\n", "\r\n"), "CR": replacing("\n", "\r"), "CR CR LF": replacing("\n", "\r\r\n"),
		"spaces": replacing("\t", "    "), "no-break spaces": replacing("\t", "\u00a0"),
		"trailing blanks": replacing("\n", " \t\n"), "double spacing": replacing("\n", "\n\n"),
		"UTF-16LE": inUTF16(binary.LittleEndian, "\ufeff"), "UTF-16BE": inUTF16(binary.BigEndian, "\ufeff"),
		"gzip": zipped, "events": asEvents, "timestamps": stamped,
		"events with timestamps": func(text string) string { return stamped(asEvents(text)) },
		"byte order mark":        func(text string) string { return "\ufeff" + text },
		"no final newline":       strings.TrimSpace,
		"fenced":                 func(text string) string { return "# Results\n\n```text\n" + text + "```\n" },
		"a log in Latin-1":       replacing("PASS\n", "caf\xe9 opens /opt/1\nPASS\n"),
		"zero bytes around it":   func(text string) string { return "\x00\x00" + text + "\x00\x00" },
		"colours": eachLine(func(_ int, line string) string {
			return "\x1b[1;32m" + strings.ReplaceAll(line, "\t", "\x1b[0m\t") + "\x1b[K"
		}),
		"indented": eachLine(func(_ int, line string) string { return "    " + line }),
		"quoted":   eachLine(func(_ int, line string) string { return "> " + line }),
		"compose":  eachLine(func(_ int, line string) string { return "bench-1  | " + line }),
		"docker":   eachLine(func(i int, line string) string { return fmt.Sprintf("#8 %d.25 %s", i, line) }),
		"gh": func(text string) string {
			return eachLine(func(_ int, l string) string { return "Benchmark\tRun tests\t" + l })(stamped(text))
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		text := cleanText(t)
		want := mustRead(t, text)
		for name, resave := range ways {
			got := mustRead(t, resave(text))
			if fmt.Sprint(contents(want)) != fmt.Sprint(contents(got)) || got.Results != want.Results || len(got.Metadata) != 1 || got.Problems != nil {
				t.Fatalf("%s: metadata %v, problems %v\n%s", name, got.Metadata, got.Problems, cmp.Diff(contents(want), contents(got)))
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("pkg: a\nBenchmarkA-2 \t 10\t 5.5 ns/op\t 3 B/op\nBenchmarkA-2 \t 10\t 6 ns/op\t 3 B/op\n")
	f.Add("> goos: x\n> BenchmarkA\tlog\n> 1\t2 ns/op\n--- FAIL: BenchmarkB\nUnit x a=b\n\x1b[0m<!-- tare:begin -->\n")
	f.Add(events("a", "BenchmarkA\t", "a", "1 2 ns/op\n"))
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		results, names := 0, file.Names()
		for _, s := range file.Series {
			results += len(s.Values(0))
			if name, procs := names.Split(s.Name); !strings.HasPrefix(s.Name, name) || procs < 1 {
				t.Errorf("%q splits into %q and %d", s.Name, name, procs)
			}
			for i := range s.Shape.Units {
				for _, v := range s.Values(i) {
					if math.IsNaN(v) || math.IsInf(v, 0) {
						t.Errorf("%s has the value %v", s.Name, v)
					}
				}
			}
		}
		if results != file.Results {
			t.Errorf("the series hold %d results of %d", results, file.Results)
		}
	})
}
