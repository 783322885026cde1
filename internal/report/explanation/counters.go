package explanation

import (
	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result/metric"
)

// counters gives the counts of one operation, unless the report has rows for them.
func (w writer) counters() []document.Block {
	t := &document.Table{Columns: document.Columns("counter", ">count")}
	if w.compared {
		t.Columns = document.Columns("counter", ">base", ">head", ">change")
	}
	for _, total := range w.Totals {
		if !metric.IsCounter(total.Unit) {
			continue
		}
		head := document.Quantity(total.Head, total.Unit)
		cells := []string{total.Unit, head}
		if w.compared {
			cells = []string{total.Unit, document.Quantity(total.Base, total.Unit), head, countChange(total)}
		}
		t.Add("", document.Line{Cells: cells})
	}
	if len(t.Sections) == 0 || w.judged {
		return nil
	}
	return []document.Block{t}
}

// countChange words the change in a count, if it is more than noise.
func countChange(t cause.Total) string {
	switch {
	case !t.Changed && t.Base == t.Head:
		return "same"
	case !t.Changed:
		return "within noise"
	case t.Base == 0:
		return "from none"
	}
	return document.Percent(t.Head/t.Base - 1)
}
