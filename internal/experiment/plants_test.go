package experiment

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tare/tare/internal/git/gittest"
	"github.com/tare/tare/internal/workspace"
)

// The generated module has so many functions in each of two packages. Each does some work, whose
// amount is written in one of several places, and calls a few later ones in one of several ways.
const generatedFunctions, generatedBenchmarks = 40, 16

// amounts are the places, with N for the function's number and K for the amount.
var amounts = []struct{ declaration, use string }{
	{"", "K"},
	{"const amountN = K", "amountN"},
	{"var tableN = [...]int{K}", "tableN[0]"},
	{"type recordN struct{ bytes [K]byte }", "len(recordN{}.bytes)"},
	{"func genericN[T ~int]() T { return K }", "genericN[int]()"},
	{"var lazyN = func() int { return K }", "lazyN()"},
}

// calls are the ways, with N for a number of the call's own and F for the function that is called.
var calls = []struct{ declaration, use string }{
	{"", "F(i)"},
	{"", "if i%700 == 699 { F(i) }"},
	{"", "done := make(chan bool); go func() { F(i); close(done) }(); <-done"},
	{"var funcsN = []func(int){func(int) {}, F}", "funcsN[i/900](i)"},
	{"type doerN struct{}\nfunc (doerN) Do(i int) { F(i) }", "if d := interface{ Do(int) }(doerN{}); i > 900 { d.Do(i) }"},
	{"type namedN int\nfunc (n namedN) String() string { F(int(n)); return \"\" }", "if i > 900 { _ = fmt.Sprint(namedN(i)) }"},
	{"type seenN struct{}\nfunc (seenN) See(i int) { F(i) }", "if i > 900 { reflect.ValueOf(seenN{}).Method(0).Call([]reflect.Value{reflect.ValueOf(i)}) }"},
	{"var poolN = sync.Pool{New: func() any { F(999); return nil }}", "if i > 900 { poolN.Get() }"},
}

// generate returns the module of a seed, in which the function with the number planted does more work.
func generate(seed uint64, planted int) gittest.Files {
	random := rand.New(rand.NewPCG(seed, 0))
	const header = "import (\"fmt\"; \"reflect\"; \"sync\"; \"example.com/m/work\")\nvar _, _, _ = fmt.Sprint, reflect.ValueOf, sync.NewCond\n"
	texts := []string{"package m\nimport \"example.com/m/low\"\n" + header + "var _ = low.F79\n", "package low\n" + header}
	name := func(from, to int) string {
		if from < generatedFunctions && to >= generatedFunctions {
			return fmt.Sprint("low.F", to)
		}
		return fmt.Sprint("F", to)
	}
	for n := range 2 * generatedFunctions {
		text := &texts[n/generatedFunctions]
		amount := amounts[random.IntN(len(amounts))]
		fill := strings.NewReplacer("N", strconv.Itoa(n), "K", map[bool]string{false: "1", true: "2"}[n == planted])
		*text += fill.Replace(amount.declaration) + "\n"
		body := fmt.Sprintf("work.Do(%d, %s)\n", n, fill.Replace(amount.use))
		for c := range random.IntN(3) {
			if later := 2*generatedFunctions - n - 1; later > 0 {
				call := calls[random.IntN(len(calls))]
				fill := strings.NewReplacer("New", "New", "N", fmt.Sprint(n, "_", c), "F", name(n, n+1+random.IntN(later)))
				*text += fill.Replace(call.declaration) + "\n"
				body += "{ " + fill.Replace(call.use) + " }\n"
			}
		}
		*text += fmt.Sprintf("func F%d(i int) {\n%s}\n", n, body)
	}

	tests := "package m\nimport (\"testing\"; \"example.com/m/work\")\n"
	tests += "func loop(b *testing.B, f func(int)) { for i := range b.N { f(i) }; work.Report(b.Name()) }\n"
	var cases []string
	for n := range generatedBenchmarks {
		tests += fmt.Sprintf("func BenchmarkB%d(b *testing.B) { loop(b, F%d) }\n", n, random.IntN(generatedFunctions))
		cases = append(cases, fmt.Sprintf("{\"c%d\", F%d}", n, random.IntN(generatedFunctions)))
	}
	tests += "func BenchmarkTable(b *testing.B) {\nfor _, c := range []struct{ name string; f func(int) }{" + strings.Join(cases, ", ") + "} {\n" +
		"b.Run(c.name, func(b *testing.B) { loop(b, c.f) }) } }\n"
	const work = "package work\nvar done [100]int\nfunc Do(n, amount int) { done[n] += amount }\n" +
		"func Report(name string) { for n, d := range done { if d > 0 { println(\"\\nran\", name, n) } }; done = [100]int{} }\n"
	return gittest.Files{"m.go": texts[0], "low/low.go": texts[1], "work/work.go": work, "m_test.go": tests}
}

func TestNoPlantIsSkipped(t *testing.T) {
	const plantsPerSeed = 4
	var affected, skipped int
	for seed := range uint64(2) {
		l := newLab(t)
		l.Commit("base", generate(seed, -1))
		// A long run of the base shows which benchmarks do the work of which functions.
		long := exec.Command("go", "test", "-vet=off", "-bench=.", "-benchtime=1000x")
		long.Dir = l.Path
		out, err := long.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		users := make(map[int][]string)
		var run []int
		for _, ran := range regexp.MustCompile(`(?m)^ran Benchmark(\S+) (\d+)$`).FindAllStringSubmatch(string(out), -1) {
			n, _ := strconv.Atoi(ran[2])
			users[n], run = append(users[n], "m "+ran[1]), append(run, n)
		}

		random := rand.New(rand.NewPCG(seed, 1))
		for range plantsPerSeed {
			planted := run[random.IntN(len(run))]
			l.Write(generate(seed, planted))
			for name, why := range l.selected(t, workspace.Spec{}, ".") {
				switch {
				case slices.Contains(users[planted], name) && why == "":
					t.Errorf("seed %d: %s runs F%d, and is unreached", seed, name, planted)
				case slices.Contains(users[planted], name):
					affected++
				case why == "":
					skipped++
				}
			}
		}
	}
	// To measure everything would pass too.
	if affected < 2*plantsPerSeed || skipped < 2*affected {
		t.Errorf("%d benchmarks were affected, and %d skipped", affected, skipped)
	}
	t.Logf("%d benchmarks were affected, and %d skipped", affected, skipped)
}
