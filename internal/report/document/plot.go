package document

import (
	"html/template"
	"slices"

	"github.com/tare/tare/internal/report/chart"
)

// A chart up to widestShrunk pixels wide is still legible when shrunk to a phone.
// A wider one is drawn again, at phoneWidth.
const widestShrunk, phoneWidth = 520, 364

// Plot returns a figure that shows c. The caption may be empty.
func Plot(caption string, c chart.Chart) Figure {
	markup := c.Markup()
	if c.Width == 0 || c.Width > widestShrunk {
		// Nothing is pointed at on a phone.
		c.Width, c.Series = phoneWidth, slices.Clone(c.Series)
		for i := range c.Series {
			c.Series[i].Labels = nil
		}
		markup = `<div class="wide">` + markup + `</div><div class="narrow">` + c.Markup() + `</div>`
	}
	return Figure{Caption: caption, Markup: template.HTML(markup), Style: template.CSS(chart.CSS)}
}
