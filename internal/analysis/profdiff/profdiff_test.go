package profdiff

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

const tick = 4e6 // nanoseconds

// cpuFile returns a CPU profile with some samples for each stack, which is
// written from the outermost function inwards.
func cpuFile(samples map[string]int64) []byte {
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
		PeriodType: &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}, Period: tick,
	}
	for stack, count := range samples {
		s := &profile.Sample{Value: []int64{count, count * tick}}
		for _, name := range slices.Backward(strings.Fields(stack)) {
			id := uint64(len(p.Function) + 1)
			p.Function = append(p.Function, &profile.Function{ID: id, Name: name, Filename: "/copy/a.go"})
			p.Location = append(p.Location, &profile.Location{ID: id, Line: []profile.Line{{Function: p.Function[id-1], Line: 1}}})
			s.Location = append(s.Location, p.Location[id-1])
		}
		p.Sample = append(p.Sample, s)
	}
	var out bytes.Buffer
	p.Write(&out)
	return out.Bytes()
}

func parse(t interface{ Fatal(...any) }, content []byte, ops float64) *File {
	f, err := Parse(content)
	if err != nil {
		t.Fatal(err)
	}
	if ops > 0 {
		f.Ops = ops
	}
	return f
}

func byLeaf(sides Sides) map[string]*Series {
	return Group(sides, func(_ int, s Stack) (string, bool) { return s.Frames[0].Function, true })
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(math.Abs(a), math.Abs(b), 1e-9) }

// In a second of each side, f's share halves although f has not changed.
func TestPerOperation(t *testing.T) {
	sides := Sides{
		{parse(t, cpuFile(map[string]int64{"main f": 124, "main g": 124}), 49.6e6).Profile(CPU)},
		{parse(t, cpuFile(map[string]int64{"main f": 62, "main g": 186}), 24.8e6).Profile(CPU)},
	}
	f, g := byLeaf(sides)["f"].Diff(nil), byLeaf(sides)["g"].Diff(nil)
	if !near(f.Base, 10e-9) || !near(f.Head, 10e-9) || f.Beyond(0.05) || !near(g.Change.Value, 20e-9) || !g.Beyond(0.001) {
		t.Errorf("f is %+v and g is %+v", f, g)
	}
	main := Flame(sides).Children[0]
	if f, g := main.Children[0], main.Children[1]; !near(main.Head, 40e-9) || f.Function != "f" || f.Changed || !g.Changed {
		t.Errorf("the flame graph has %+v, %+v and %+v", main, f, g)
	}
}

// simulate takes rounds on a machine whose speed swings by a quarter from one
// recording to the next. Function f costs 1 on base, and the rest 2 on both sides.
func simulate(random *rand.Rand, head float64) (f, steady *Series) {
	var sides Sides
	for range 30 {
		for side, cost := range []float64{1, head} {
			const ticks = 40
			own := distuv.Binomial{N: ticks, P: cost / (cost + 2), Src: random}.Rand()
			p := &Profile{Stacks: []Stack{
				{Frames: []Frame{{Function: "f"}}, Value: own, Variance: own},
				{Frames: []Frame{{Function: "rest"}}, Value: ticks - own, Variance: ticks - own},
			}}
			p.Calibrate((cost + 2) * math.Exp(0.25*random.NormFloat64()))
			sides[side] = append(sides[side], p)
		}
	}
	groups := byLeaf(sides)
	return groups["f"], groups["rest"]
}

func TestNoise(t *testing.T) {
	const runs, alpha = 400, 0.01
	random := rand.New(rand.NewPCG(1, 2))
	var alarms, found int
	for range runs {
		if f, steady := simulate(random, 1); f.Diff(steady).Beyond(alpha) {
			alarms++
		}
		if f, steady := simulate(random, 1.4); f.Diff(steady).Beyond(alpha) {
			found++
		}
	}
	if alarms > 2*alpha*runs || found < 0.9*runs {
		t.Errorf("of %d runs, %d gave a false alarm and %d found a true change", runs, alarms, found)
	}
}

func TestSteadyCodeCancelsTheMachine(t *testing.T) {
	var sides Sides
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		for side, cost := range []float64{1, 1.1} {
			speed := math.Exp(0.25 * random.NormFloat64())
			sides[side] = append(sides[side], &Profile{Stacks: []Stack{
				{Frames: []Frame{{Function: "f"}}, Value: cost * speed}, {Frames: []Frame{{Function: "rest"}}, Value: speed},
			}})
		}
	}
	groups := byLeaf(sides)
	alone, adjusted := groups["f"].Diff(nil), groups["f"].Diff(groups["rest"])
	if alone.Beyond(0.01) || !adjusted.Beyond(0.01) || math.Abs(adjusted.Change.Value-0.1) > 0.02 {
		t.Errorf("alone the change is %+v, and against steady code %+v", alone.Change, adjusted.Change)
	}
}

func TestCountTiny(t *testing.T) {
	p := &Profile{Stacks: []Stack{{Value: 1, size: 16}, {Value: 3, size: 64}}}
	p.CountTiny(11)
	if p.Stacks[0].Value != 8 || p.Stacks[1].Value != 3 {
		t.Errorf("the counts are %+v", p.Stacks)
	}
}

func TestEncodeKeepsTheCostOfAnOperation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, ops := rapid.Int64Range(1, 1000).Draw(t, "samples"), float64(rapid.IntRange(1, 1000).Draw(t, "ops"))
		f := parse(t, cpuFile(map[string]int64{"main f": count}), ops)
		content, err := Encode([]*File{f, f}, 5000, func(path string) string { return strings.Replace(path, "copy", "own", 1) })
		if err != nil {
			t.Fatal(err)
		}
		saved := parse(t, content, 0)
		if p := saved.Profile(CPU); saved.Ops != 5000 || !near(p.total(), f.Profile(CPU).total()) || p.Stacks[0].Frames[0].File != "/own/a.go" {
			t.Fatalf("%v operations of %+v", saved.Ops, p)
		}
	})
}

func TestBadInput(t *testing.T) {
	whole := cpuFile(map[string]int64{"main f": 1})
	var foreign bytes.Buffer
	(&profile.Profile{SampleType: []*profile.ValueType{{Type: "cycles", Unit: "count"}}}).Write(&foreign)
	for content, want := range map[string]string{
		"":                           "empty",
		string(whole[:len(whole)/2]): "cut short",
		"go 1.23 trace\x00\x00\x00":  "tare trace",
		"<html>not found</html>":     "not a pprof profile",
		foreign.String():             `samples of "cycles"`,
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string][3]string{
		"a.com/m/p.(*T[go.shape.*b.org/q.U]).M.func1.2": {"a.com/m/p.(*T).M", "a.com/m/p", "p.(*T[go.shape.*b.org/q.U]).M.func1.2"},
		"a.com/toml/v2.Parse-range1":                    {"a.com/toml/v2.Parse", "a.com/toml/v2", "toml.Parse-range1"},
		"gopkg.in/yaml%2ev3.Load":                       {"gopkg.in/yaml%2ev3.Load", "gopkg.in/yaml.v3", "yaml.v3.Load"},
		"main.run.gowrap1":                              {"main.run", "main", "main.run.gowrap1"},
	} {
		if got := [3]string{Declared(name), Package(name), Short(name)}; got != want {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(cpuFile(map[string]int64{"main f": 3}))
	f.Add([]byte("heap profile: 1: 16 [2: 32] @ heap/2\n1: 16 [2: 32] @ 0x1 0x2\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := Parse(content)
		if err != nil {
			return
		}
		for _, m := range file.Metrics() {
			if root := Flame(Sides{nil, {file.Profile(m)}}); !(root.Head >= 0) || math.IsInf(root.Head, 0) {
				t.Errorf("%s totals %v", m, root.Head)
			}
		}
	})
}

func TestTextProfileThatIsCutBetweenRecords(t *testing.T) {
	for _, whole := range []string{
		"goroutine profile: total 81\n50 @ 0x1 0x2\n\n31 @ 0x3\n",
		"heap profile: 1: 16 [3: 48] @ heap/2\n1: 16 [2: 32] @ 0x1 0x2\n\n0: 0 [1: 16] @ 0x3\n",
	} {
		cut, _, _ := strings.Cut(whole, "\n\n")
		if _, err := Parse([]byte(whole)); err != nil {
			t.Error(err)
		}
		if _, err := Parse([]byte(cut)); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%q: %v", cut, err)
		}
	}
}
