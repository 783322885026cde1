package explanation

import (
	"fmt"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/report/document"
)

// plainDetail is what follows the causes in text: on one revision, where
// everything goes. Of a comparison, the causes are enough.
func (w writer) plainDetail() (blocks []document.Block) {
	if w.All || !w.compared {
		for _, v := range w.Views {
			blocks = append(blocks, w.table(v))
		}
	}
	if w.All {
		blocks = append(blocks, w.sources()...)
	}
	return blocks
}

func (w writer) pageDetail() (blocks []document.Block) {
	for _, v := range w.Views {
		blocks = append(blocks, w.table(v), w.flame(v))
	}
	return append(blocks, w.sources()...)
}

func (w writer) title(m profdiff.Metric) string {
	if w.PerOp && !m.Level() {
		return words(m).title + " per operation"
	}
	return words(m).title
}

func (w writer) table(v cause.View) *document.Table {
	unit := words(v.Metric).unit
	t := document.NewTable("function", "costliest line?", ">cost", ">share")
	if w.compared {
		t = document.NewTable("function", "costliest line?", ">base", ">head", "change")
	}
	t.Sections[0].Caption = w.title(v.Metric)
	for _, row := range v.Rows {
		line := t.Add(w.title(v.Metric), document.Line{Cells: []string{profdiff.Short(row.Function), w.position(row.File, row.Line)}})
		if !w.compared {
			line.Cells = append(line.Cells, amount(row.Head, unit), fmt.Sprintf("%.0f%%", 100*row.Head/v.Head))
			continue
		}
		change := "within noise"
		if row.Changed && row.Head > row.Base {
			change, line.Tone = document.Quantity(row.Head-row.Base, unit)+" more", document.Bad
		} else if row.Changed {
			change, line.Tone = document.Quantity(row.Base-row.Head, unit)+" less", document.Good
		}
		line.Cells = append(line.Cells, amount(row.Base, unit), amount(row.Head, unit), change)
	}
	return t
}

func (w writer) sources() (blocks []document.Block) {
	for _, x := range w.Sources {
		caption := fmt.Sprintf("%s, %s", profdiff.Short(x.Function), w.path(x.File))
		if w.compared {
			caption += " " + w.side(x, true)
		} else {
			caption += ":"
		}
		blocks = append(blocks, w.listing(x, caption+" "+w.title(x.Metric)))
	}
	return blocks
}
