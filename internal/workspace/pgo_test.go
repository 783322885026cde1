package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestProfileIsTheUsers(t *testing.T) {
	w := &Workspace{Spec: Spec{Dir: t.TempDir()}}
	profile := filepath.Join(w.Dir, "cpu.pprof")
	if err := os.WriteFile(profile, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ goflags, flags, want string }{
		{"", "-pgo=cpu.pprof", profile},
		{"", "--pgo ./cpu.pprof -trimpath", profile},
		{"-pgo=cpu.pprof", "", profile},
		{"-pgo=missing", "-pgo off", "off"},
		{"", "-pgo=missing -pgo=auto", "auto"},
		{"", "-pgo=missing", ""},
	} {
		side := new(Side)
		side.Env, side.Flags = []string{"GOFLAGS=" + test.goflags}, strings.Fields(test.flags)
		g, err := w.openGo(t.Context(), side, t.TempDir())
		if (err != nil) != (test.want == "") || err == nil && profileIn(g.Flags) != test.want {
			t.Errorf("with GOFLAGS=%s and %s, the flags are %q: %v", test.goflags, test.flags, g.Flags, err)
		}
	}
}
