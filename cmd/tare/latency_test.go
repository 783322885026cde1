package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tare/tare/cmd/internal/taretest"
)

// TestLatency runs benchmarks that import latencytest from this very tree.
func TestLatency(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/latency.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, taretest.Environment(t, filepath.Join(env.WorkDir, ".tare"))...)
			root, err := filepath.Abs("../..")
			env.Setenv("ROOT", root)
			return err
		},
		Cmds: taretest.Commands(),
	})
}
