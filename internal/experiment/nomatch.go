package experiment

import "github.com/tare/tare/internal/workspace"

// Is lets the workspace look for the benchmark in the working tree.
func (e *NoMatchError) Is(target error) bool { return target == workspace.ErrNoMatch }
