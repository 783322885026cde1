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
	if w.PerOp && m != profdiff.InUse && m != profdiff.Goroutines {
		return words(m).title + " per operation"
	}
	return words(m).title
}

func (w writer) table(v cause.View) *document.Table {
	unit := words(v.Metric).unit
	costs := []document.Column{{Name: "cost", Numeric: true}, {Name: "share", Numeric: true}}
	if w.compared {
		costs = []document.Column{{Name: "base", Numeric: true}, {Name: "head", Numeric: true}, {Name: "change"}}
	}
	t := &document.Table{Columns: append([]document.Column{{Name: "function"}, {Name: "costliest line", Minor: true}}, costs...)}
	section := document.Section{Caption: w.title(v.Metric)}
	for _, row := range v.Rows {
		line := document.Line{Cells: []string{profdiff.Short(row.Function), w.position(row.File, row.Line)}}
		if !w.compared {
			line.Cells = append(line.Cells, amount(row.Head, unit), fmt.Sprintf("%.0f%%", 100*row.Head/v.Head))
			section.Lines = append(section.Lines, line)
			continue
		}
		change := "within noise"
		if row.Changed && row.Head > row.Base {
			change, line.Tone = document.Quantity(row.Head-row.Base, unit)+" more", document.Bad
		} else if row.Changed {
			change, line.Tone = document.Quantity(row.Base-row.Head, unit)+" less", document.Good
		}
		line.Cells = append(line.Cells, amount(row.Base, unit), amount(row.Head, unit), change)
		section.Lines = append(section.Lines, line)
	}
	t.Sections = []document.Section{section}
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
