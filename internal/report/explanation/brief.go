package explanation

import (
	"slices"

	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

// brief words a subject for a commit message: what its edits did, and its first causes, with no source and no advice.
func (w writer) brief(p *result.Proof) (blocks []document.Block) {
	const mostBrief = 3 // causes; keeps the message to what a reviewer will read
	if p == nil && !w.judged && w.totals() != "" {
		blocks = append(blocks, document.Paragraph(w.totals()))
	}
	blocks = slices.Concat(blocks, w.proof(p), w.counters(), w.focus())
	if len(w.Causes) == 0 && p == nil {
		blocks = append(blocks, document.Paragraphs(w.Remarks...)...)
	}
	for _, c := range w.Causes[:min(len(w.Causes), mostBrief)] {
		text := sentence(c, whole(w.Subject))
		if c.File != "" {
			text = w.position(c.File, c.Line) + ": " + text
		}
		blocks = append(blocks, document.Paragraph("- "+text))
	}
	return append(blocks, w.instructions()...)
}
