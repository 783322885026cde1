package result

// A Diagnostic is something that a user should know or doubt about a result, with what to do about it.
type Diagnostic struct {
	// Code names the kind of trouble, in lower-case words with hyphens. Scripts match it,
	// so it never changes, though the message may. Most in a run of format version 1 have none.
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
}
