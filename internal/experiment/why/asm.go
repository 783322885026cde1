package why

import (
	"context"

	"github.com/tare/tare/internal/analysis/cause"
)

// disassemble gives a subject the instructions of its hot functions.
func (p *profiler) disassemble(ctx context.Context, s *cause.Subject) {}
