package whyreport

import (
	"github.com/tare/tare/internal/experiment/why"
	"github.com/tare/tare/internal/result"
)

// Brief returns a cause as the reports of other commands give it.
func Brief(c why.Cause, opts Options) result.Cause {
	return result.Cause{Kind: string(c.Kind), Function: c.Function, File: opts.path(c.File), Line: c.Line, Message: Sentence(c), Remedy: c.Remedy}
}
