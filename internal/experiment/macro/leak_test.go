package macro

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tare/tare/internal/subject/service"
)

// soaked says whether a soak would find a leak in what follows a shape.
func soaked(shape func(stage float64) float64) bool {
	g := gauge{floor: 2}
	for stage := 0; stage <= 3*stages; stage++ {
		g.work, g.values = append(g.work, float64(stage)), append(g.values, math.Round(shape(float64(stage))))
		if stage == stages && !g.suspect() {
			return false
		}
	}
	return g.leaks()
}

func TestLeakShapes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		shape func(float64) float64
		leaks bool
	}{
		"one a stage":         {func(x float64) float64 { return 5 + x }, true},
		"amid noise":          {func(x float64) float64 { return 50*x + 20*random.Float64() }, true},
		"after warming up":    {func(x float64) float64 { return min(x, 3)*1000 + 10*x }, true},
		"a slice that grows":  {func(x float64) float64 { return 100 * math.Pow(1.25, math.Floor(math.Log(x+1)/math.Log(1.25))) }, true},
		"flat":                {func(float64) float64 { return 7 }, false},
		"an early plateau":    {func(x float64) float64 { return min(x, 3) * 100 }, false},
		"a late plateau":      {func(x float64) float64 { return min(x, 19) * 100 }, false},
		"a cache that fills":  {func(x float64) float64 { return 1e6 * (1 - math.Exp(-x/8)) }, false},
		"a pool, in bursts":   {func(x float64) float64 { return 10 * math.Log(x+1) }, false},
		"a sawtooth":          {func(x float64) float64 { return 100 * math.Mod(x, 9) }, false},
		"a sawtooth, at peak": {func(x float64) float64 { return 100 * math.Mod(x, 12.5) }, false},
		"one step":            {func(x float64) float64 { return 500 * min(math.Floor(x/7), 1) }, false},
	} {
		if got := soaked(c.shape); got != c.leaks {
			t.Errorf("%s: leaks is %t", name, got)
		}
	}
	alarms := 0
	for range 2000 {
		if soaked(func(float64) float64 { return 1000 + 100*random.NormFloat64() }) {
			alarms++
		}
	}
	if alarms > 4 {
		t.Errorf("noise passed for a leak in %d soaks of 2000", alarms)
	}
}

func TestCulprit(t *testing.T) {
	park, wait := place{"runtime.gopark", "/go/src/runtime/proc.go", 1}, place{"net/http.(*persistConn).readLoop", "/go/src/net/http/transport.go", 2}
	for _, own := range []place{{"main.handle.func1", "/home/u/src/app/main.go", 3}, {"app/db.Open", "/app/db/db.go", 4}, {"example.com/db.Open", "example.com/db/db.go", 5}} {
		if got := culprit([]place{park, wait, own, {"main.main", "/app/main.go", 6}}); got != own {
			t.Errorf("got %v, want %v", got, own)
		}
	}
	grow := place{"slices.Grow[go.shape.[]example.com/x.T]", "/go/src/slices/slices.go", 9}
	if got := culprit([]place{grow, {"main.main", "/app/main.go", 6}}); got == grow {
		t.Errorf("a generic function of the standard library was blamed")
	}
	if got := culprit([]place{park, wait}); got != wait {
		t.Errorf("got %v, want %v", got, wait)
	}
}

func TestSecrets(t *testing.T) {
	j := job{runtime: new(service.Runtime)}
	j.runtime.Secrets.AddEnv([]string{"DB_PASSWORD=hunter-one", "LABELER=stream"})
	j.runtime.Secrets.AddWords([]string{"-api-key", "hunter-two", "-token=hunter-three", "postgres://u:hunter-four@db/x", "-listen", "127.0.0.1:80"})
	j.runtime.Secrets.AddHeader("Authorization: Bearer hunter-five")
	j.runtime.Secrets.AddHeader("Accept: text/plain")
	const plain = "stream 127.0.0.1:80 text/plain "
	got := j.runtime.Scrub(plain + "hunter-one hunter-two hunter-three hunter-four hunter-five http://u:hunter-six@h/?token=hunter-seven")
	if strings.Contains(got, "hunter") || !strings.HasPrefix(got, plain) {
		t.Error(got)
	}
}
