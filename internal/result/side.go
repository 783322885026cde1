package result

// A Side is one of the things compared.
type Side struct {
	Label   string   `json:"label"`
	Commit  string   `json:"commit,omitempty"`
	Subject string   `json:"subject,omitempty"`
	Dirty   bool     `json:"dirty,omitempty"` // the working tree, edited since Commit
	Edits   string   `json:"edits,omitempty"` // a digest of those edits
	Go      string   `json:"go,omitempty"`
	Flags   []string `json:"flags,omitempty"`
	Env     []string `json:"env,omitempty"`

	// Totals over the packages built. BuildSeconds covers only the work that
	// the go command's cache did not already hold.
	BinaryBytes  int64   `json:"binary_bytes,omitempty"`
	BuildSeconds float64 `json:"build_seconds,omitempty"`

	// SameCode lists the packages whose test binary has the base's machine code and data.
	SameCode []string `json:"same_code,omitempty"`
}

// SameSource reports whether two records are of one revision, with the same edits.
func (s Side) SameSource(other Side) bool { return s.Commit == other.Commit && s.Edits == other.Edits }
