package main

import (
	"testing"

	"github.com/tare/tare/cmd/internal/taretest"
)

func TestMain(m *testing.M) { taretest.Main(m) }
