// Package evidence holds the scripts for the commands that seek causes. They have a binary
// of their own, so that neither set comes near the ten minutes that go test allows.
package evidence

import (
	"testing"

	"github.com/tare/tare/cmd/internal/taretest"
)

func TestMain(m *testing.M) { taretest.Main(m) }

func TestScripts(t *testing.T) { taretest.RunScripts(t) }
