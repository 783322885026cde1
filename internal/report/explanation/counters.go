package explanation

import "github.com/tare/tare/internal/report/document"

// counters gives the counts of one operation.
func (w writer) counters() []document.Block { return nil }
