// Package service supervises the servers of a scenario: it gives them ports and folders, starts them,
// waits until they are ready, reads what they use, and says how they died. Package scenario brings it
// into users' tests, so it imports little. Its types are for one goroutine at a time.
package service

import (
	"time"

	"github.com/tare/tare/internal/sys/cgroup"
	"github.com/tare/tare/internal/sys/container"
	"github.com/tare/tare/internal/sys/proc"
)

// Modes are those that this package starts its own program in. That must give them to proc.Dispatch first of all.
var Modes = []proc.Mode{proc.Reaper, cgroup.Joiner, cgroup.Cleaner, container.Cleaner}

// The limits that a Plan may have.
const (
	FewestCPUs, MostCPUs = 0.01, 4096
	LeastMemory          = 1 << 20
)

// A Plan is one server, whether tare.toml or Go code describes it. Its texts may hold placeholders.
type Plan struct {
	Name string   // for messages
	Run  []string // a program and its arguments
	Dir  string   // where it and its commands run

	// Image, if not empty, is what it runs from, with Run as the command. Container says
	// that Run begins with a Go program, which was built for the engine and is to run in one.
	Image     string
	Container bool
	Tree      string // if not empty, a folder that such a program gets besides Dir, such as its repository

	// A container publishes the ports that Ready names, those that no earlier server has named, and
	// Ports, which leads each {{port.NAME}} to a fixed port within it; the empty name is {{port}}.
	// Foreign is any texts whose {{port}} and {{port.NAME}} are known to be those of other servers.
	Ports   map[string]int
	Foreign []string

	Env      map[string]string
	Override []string // variables that win over Env, and hold no placeholders
	Files    map[string]string
	Limits   cgroup.Limits

	Setup, Seed [][]string // commands to run before it starts, and once it is ready

	Ready        string // a URL, a path from {{url}}, or tcp://host:port
	ReadyText    string
	ReadyRun     []string
	ReadyTimeout time.Duration

	Probe Probe // nil unless tare reads its runtime
}

// A Probe is what a server calls as it starts. The server is not ready until it has.
type Probe interface {
	Address() string
	Connected() bool
}
