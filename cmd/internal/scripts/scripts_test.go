// Package scripts tests tare's commands as a user types them.
package scripts

import (
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tare/tare/cmd/internal/taretest"
)

func TestMain(m *testing.M) { taretest.Main(m) }

// TestScripts runs testdata/script. So that no result depends on the machine's
// speed, the scripts judge allocations and metrics that do not vary.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, taretest.Environment(t, filepath.Join(env.WorkDir, ".tare"))...)
			env.Values["t"] = env.T()
			env.Setenv("PORT", freePort(t))
			tare, err := exec.LookPath("tare")
			env.Setenv("TARE", tare)
			return err
		},
		Cmds: taretest.Commands(),
	})
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
