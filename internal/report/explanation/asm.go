package explanation

import "github.com/tare/tare/internal/report/document"

// instructions lists those of the hot functions.
func (w writer) instructions() []document.Block { return nil }
