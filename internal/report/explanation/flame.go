package explanation

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/analysis/cause"
	"github.com/tare/tare/internal/analysis/profdiff"
	"github.com/tare/tare/internal/report/document"
)

var (
	//go:embed flame/flame.html
	flameMarkup string
	//go:embed flame/flame.css
	flameStyle string
	//go:embed flame/flame.js
	flameScript string
)

// flame returns the flame graph of a view. The script draws it from a tree in
// which a node is [name, base, head, changed, children, errors], and a name is an
// index of a list of [short name, full name].
func (w writer) flame(v cause.View) document.Figure {
	var names [][2]string
	indices := make(map[string]int)
	var encode func(n *profdiff.Node) []any
	encode = func(n *profdiff.Node) []any {
		if _, known := indices[n.Function]; !known {
			indices[n.Function] = len(names)
			names = append(names, [2]string{document.Printable(profdiff.Short(n.Function)), document.Printable(n.Function)})
		}
		children := []any{}
		for _, child := range n.Children {
			children = append(children, encode(child))
		}
		number := func(x float64, digits int) json.Number { return json.Number(strconv.FormatFloat(x, 'g', digits, 64)) }
		errors := shownErrors(cause.Cost{Metric: v.Metric, Base: n.Base, Head: n.Head, Errors: n.Errors}, n.Changed)
		return []any{
			indices[n.Function], number(n.Base, 5), number(n.Head, 5), n.Changed, children,
			[]json.Number{number(errors[cause.Base], 2), number(errors[cause.Head], 2)},
		}
	}
	root := encode(v.Flame)
	unit, _, _ := strings.Cut(words(v.Metric).unit, "/")
	// Neither can fail: the costs are finite, and the template is this package's own.
	data, _ := json.Marshal(map[string]any{"names": names, "root": root, "unit": unit, "compared": w.compared})
	var markup strings.Builder
	_ = template.Must(template.New("").Parse(flameMarkup)).Execute(&markup, map[string]any{
		"Data": string(data), "Compared": w.compared, "Title": w.title(v.Metric),
	})

	caption := "Callers are above what they call, and width is cost. Click a box to zoom in, and one above it to zoom out."
	if w.compared {
		caption += " Red costs more in head and blue less; grey is within noise."
	}
	return document.Figure{
		Caption: caption, Markup: template.HTML(markup.String()), Style: template.CSS(flameStyle), Script: template.JS(flameScript),
	}
}
