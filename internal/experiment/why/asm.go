package why

import (
	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/result"
)

// disassemble gives a subject the instructions of its hot functions.
func (p *profiler) disassemble(s *cause.Subject) {
	p.Environment.Progress.Status(s.Name + ": reading the instructions")
	var binaries [2]string
	for _, side := range p.sides {
		binaries[side] = p.runners[side].Binary.Path
	}
	for _, w := range p.Disassemble(s, binaries, p.files[result.CPUProfile], len(p.Selection.Rivals) > 0) {
		p.report.Warn(w.Code, w.Message, w.Remedy)
	}
}
