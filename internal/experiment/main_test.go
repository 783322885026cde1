package experiment

import (
	"testing"

	"github.com/tare/tare/internal/sys/proc"
)

func TestMain(m *testing.M) { proc.Dispatch(proc.Reaper); m.Run() }
