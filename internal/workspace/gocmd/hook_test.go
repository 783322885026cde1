package gocmd

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// TestHookFits compiles and vets the files of the hook, which no other build sees, for each system.
func TestHookFits(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		t.Run(system, func(t *testing.T) {
			g, err := Open(t.Context(), Settings{Dir: t.TempDir(), Env: []string{"GOOS=" + system, "CGO_ENABLED=0"}, Scratch: t.TempDir()})
			if err == nil {
				err = g.HookRecorder(t.Context())
			}
			if err != nil {
				t.Fatal(err)
			}
			hideTests(t, g.overlay)
			if _, _, err := g.run(t.Context(), "vet", "-overlay", g.overlay, "testing", "runtime/pprof", "internal/cfg"); err != nil {
				t.Error(err)
			}
		})
	}
}

// hideTests takes the tests out of the packages that an overlay changes. Vet would
// otherwise compile all that those import.
func hideTests(t *testing.T, overlay string) {
	var index struct{ Replace map[string]string }
	data, _ := os.ReadFile(overlay)
	if err := json.Unmarshal(data, &index); err != nil {
		t.Fatal(err)
	}
	for _, path := range slices.Collect(maps.Keys(index.Replace)) {
		tests, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*_test.go"))
		for _, test := range tests {
			index.Replace[test] = ""
		}
	}
	data, _ = json.Marshal(index)
	if err := os.WriteFile(overlay, data, 0o644); err != nil {
		t.Fatal(err)
	}
}
