package compiler

import (
	"testing"

	"github.com/tare/tare/internal/sys/proc"
	"github.com/tare/tare/internal/sys/reexec"
)

func TestMain(m *testing.M) { reexec.Dispatch(proc.Reaper); m.Run() }
