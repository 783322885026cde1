package experiment

import (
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
