package result

// A Machine is where a run took place.
type Machine struct {
	OS        string  `json:"os"`
	Arch      string  `json:"arch"`
	Kernel    string  `json:"kernel,omitempty"`
	CPU       string  `json:"cpu,omitempty"`
	Cores     int     `json:"cores"`
	EmptyLoop float64 `json:"empty_loop"` // seconds for one turn of a loop that does nothing
}
