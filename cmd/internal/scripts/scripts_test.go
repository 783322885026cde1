// Package scripts tests tare's commands as a user types them.
package scripts

import (
	"testing"

	"github.com/tare/tare/cmd/internal/taretest"
)

func TestMain(m *testing.M) { taretest.Main(m) }

func TestScripts(t *testing.T) { taretest.RunScripts(t) }
