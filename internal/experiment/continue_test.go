package experiment

import (
	"slices"
	"strings"
	"testing"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/workspace"
)

func TestOnlyTheSameMachineGoesOn(t *testing.T) {
	then := result.Machine{OS: "linux", Arch: "amd64", CPU: "Ryzen 7", Cores: 8, Power: "mains", Turbo: "on", Load: 0.1, Celsius: 40}
	for name, edit := range map[string]func(*result.Machine){
		"":          func(m *result.Machine) { m.Load, m.Celsius, m.EmptyLoop = 2, 70, 1e-9 },
		"Xeon":      func(m *result.Machine) { m.CPU = "Xeon" },
		"4 cores":   func(m *result.Machine) { m.Cores = 4 },
		"battery":   func(m *result.Machine) { m.Power = "battery" },
		"turbo off": func(m *result.Machine) { m.Turbo = "off" },
	} {
		j := &job{Plan: Plan{Earlier: &result.Run{Machine: then}}, ws: new(workspace.Workspace), run: &result.Run{Machine: then}}
		edit(&j.run.Machine)
		if err := j.checkEarlier(t.Context()); (err == nil) != (name == "") || err != nil && !strings.Contains(err.Error(), name) {
			t.Errorf("with %q: %v", name, err)
		}
	}
}

func TestMergeLosesNothing(t *testing.T) {
	runs, failed := result.Outcome{State: result.Runs}, result.Outcome{State: result.Failed, Reason: "boom"}
	skipped := result.Outcome{State: result.Skipped}
	rounds := func(n int) []result.Round { return slices.Repeat([]result.Round{{Role: result.Counted}}, n) }
	earlier := &result.Benchmark{
		Outcomes: []result.Outcome{runs, failed, runs}, Rounds: rounds(4), End: result.OutOfTime,
		Unproven: true, Warnings: []result.Diagnostic{{Code: "first-run"}},
	}
	for _, test := range []struct {
		name             string
		later            result.Benchmark
		rounds, warnings int
		lastHead         result.Outcome
	}{
		{"it went on", result.Benchmark{Outcomes: []result.Outcome{runs, skipped, runs}, Rounds: rounds(6), End: result.Settled}, 6, 1, runs},
		{"it was cut", result.Benchmark{Outcomes: []result.Outcome{runs, skipped, runs}, End: result.Cut}, 4, 1, runs},
		{"it skips itself now", result.Benchmark{Outcomes: []result.Outcome{skipped, skipped, skipped}}, 4, 2, runs},
		{"a head fails now", result.Benchmark{Outcomes: []result.Outcome{runs, skipped, failed}, Rounds: rounds(1)}, 4, 2, failed},
	} {
		b := merge(earlier, &test.later)
		if len(b.Rounds) != test.rounds || len(b.Warnings) != test.warnings || !b.Unproven || !slices.Equal(b.Outcomes, []result.Outcome{runs, failed, test.lastHead}) {
			t.Errorf("%s: %+v", test.name, b)
		}
	}
}
