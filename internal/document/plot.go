package document

import (
	"html/template"

	"github.com/tare/tare/internal/chart"
)

// Plot returns a figure that shows c. The caption may be empty.
func Plot(caption string, c chart.Chart) Figure {
	return Figure{Caption: caption, Markup: template.HTML(c.Markup()), Style: template.CSS(chart.CSS)}
}
