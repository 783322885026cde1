package measure

import (
	"time"

	"github.com/tare/tare/internal/measure/method"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/sys/awake"
	"github.com/tare/tare/internal/sys/host"
	"github.com/tare/tare/internal/sys/procfs"
)

// New returns an engine for this machine and its clock. It measures one benchmark at a
// time, unless the caller sets Machine.ParallelCores.
func New(opts Options, rules result.Rules, seed uint64) *Engine {
	cores := host.Cores()
	return &Engine{
		Options: opts, Rules: rules, Seed: seed, Now: awake.Now, Suspended: awake.Suspended,
		Machine: method.Machine{
			Cores: cores, FastCores: host.Fastest(procfs.Root(), cores),
			ShortSlices: host.Slices(), Interleave: host.Preempt, Occupy: host.Occupy,
			Stolen: func(core int) time.Duration { return procfs.Stolen(procfs.Root(), core) },
		},
	}
}
