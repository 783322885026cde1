package result

// A Machine is where a run took place.
type Machine struct {
	OS        string  `json:"os"`
	Arch      string  `json:"arch"`
	Kernel    string  `json:"kernel,omitempty"`
	CPU       string  `json:"cpu,omitempty"`
	Cores     int     `json:"cores"`
	EmptyLoop float64 `json:"empty_loop"` // seconds for one turn of a loop that does nothing

	// The state of the machine as the run began. A field is left out where it
	// could not be read, so a missing number may be zero or unknown.
	Governor   string  `json:"governor,omitempty"`
	Pinned     bool    `json:"pinned,omitempty"` // every core is held at one frequency
	Turbo      string  `json:"turbo,omitempty"`  // on or off, as are the next two
	SMT        string  `json:"smt,omitempty"`
	ASLR       string  `json:"aslr,omitempty"`
	Power      string  `json:"power,omitempty"` // mains or battery
	Celsius    float64 `json:"celsius,omitempty"`
	Throttles  int     `json:"throttles,omitempty"` // by heat, since boot
	Hypervisor string  `json:"hypervisor,omitempty"`
	Steal      float64 `json:"steal,omitempty"`     // the part of the CPU time wanted since boot that the host withheld
	Quota      float64 `json:"quota,omitempty"`     // the cgroup's limit, in cores
	SwapUsed   uint64  `json:"swap_used,omitempty"` // bytes
	Load       float64 `json:"load,omitempty"`      // the average of the last minute
	Running    string  `json:"running,omitempty"`   // names of other processes that wanted a core
}
