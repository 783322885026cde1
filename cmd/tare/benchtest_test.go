package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tare/tare/cmd/internal/taretest"
)

// TestBenchtestUnderAB has a script of its own kind, whose module needs this one.
func TestBenchtestUnderAB(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/benchtest.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, taretest.Environment(t, filepath.Join(env.WorkDir, ".tare"))...)
			env.Setenv("BENCHTEST_CACHE", filepath.Join(env.WorkDir, ".inputs"))
			env.Setenv("ROOT", root)
			return os.CopyFS(filepath.Join(env.WorkDir, "m", "benchtest"), os.DirFS(filepath.Join(root, "benchtest")))
		},
		Cmds: taretest.Commands(),
	})
}
