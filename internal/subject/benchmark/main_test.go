package benchmark

import (
	"testing"

	"github.com/tare/tare/internal/subject/program"
	"github.com/tare/tare/internal/sys/proc"
)

func TestMain(m *testing.M) { proc.Dispatch(proc.Reaper, program.Launcher); m.Run() }
