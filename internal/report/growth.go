package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tare/tare/internal/judge/compare"
	"github.com/tare/tare/internal/judge/growth"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

// GrowthOptions say what to show of growth with input size. A report of one
// side shows it wherever there is a family; one of several, only when asked.
type GrowthOptions struct {
	Expect *growth.Class
	At     []float64 // sizes to estimate
}

// Asked reports whether the options put a question.
func (o GrowthOptions) Asked() bool { return o.Expect != nil || len(o.At) > 0 }

func (o GrowthOptions) curves(run *result.Run) []*growth.Curve {
	if len(run.Sides) > 1 && !o.Asked() {
		return nil
	}
	return growth.Fit(run)
}

// Judge holds a curve to the expected class. It gives no verdict if there is
// none, or for the base of a comparison, whose faults head may have mended.
func (o GrowthOptions) Judge(run *result.Run, c *growth.Curve) (growth.Verdict, document.Note) {
	if o.Expect == nil || c.Side == 0 && len(run.Sides) > 1 {
		return "", document.Note{}
	}
	name := familyNamer(run)(c.Family)
	if len(run.Sides) > 2 {
		name += " of " + run.Sides[c.Side].Label
	}
	verdict, e := c.Judge(*o.Expect)
	var note document.Note
	switch verdict {
	case growth.Faster:
		note.Message = fmt.Sprintf("%s grows faster than %v: from size %s to %s its %s rose %s, where %[2]v gives at most %[7]s",
			name, *o.Expect, SizeText(e.From.Size), SizeText(e.To.Size), c.Unit,
			document.Factor(e.To.Value/e.From.Value), document.Factor(e.Allowed))
		if *o.Expect < growth.Linear && (c.Class == growth.Linear || c.Class == growth.Linearithmic) {
			note.Remedy = "check that one operation handles one item, and not all n"
		}
	case growth.Unsure:
		note.Message = fmt.Sprintf("the best fit grows faster than %v, but by no more than caches, size classes or noise could explain",
			*o.Expect)
		note.Remedy = "measure a wider range of sizes"
	}
	return verdict, note
}

// GrowthBlocks says how costs grow with input size.
func GrowthBlocks(r *compare.Report, opts GrowthOptions) []document.Block {
	// Memory that is never allocated needs no line to say that it does not grow.
	curves := slices.DeleteFunc(opts.curves(r.Run), (*growth.Curve).Zero)
	if len(curves) == 0 {
		return nil
	}
	blocks := []document.Block{document.Heading("Growth with size"), growthTable(r.Run, curves, opts)}
	if len(opts.At) > 0 {
		blocks = append(blocks, document.Heading("Estimates"), estimateTable(r.Run, curves, opts.At))
	}
	return append(blocks, growthPlots(r.Run, curves)...)
}

func growthTable(run *result.Run, curves []*growth.Curve, opts GrowthOptions) *document.Table {
	t, label := curveTable(run, "sizes", "growth")
	if opts.Expect != nil {
		t.Columns = append(t.Columns, document.Column{Name: "against " + opts.Expect.String()})
	}
	for _, c := range curves {
		sizes := SizeText(c.Points[0].Size) + " to " + SizeText(c.Points[len(c.Points)-1].Size)
		line := document.Line{Cells: append(label(c), sizes, ClassText(c))}
		if len(c.Plausible) > 1 {
			line.Footnotes = t.Cite(document.NewNote("the data cannot tell these classes apart, and the first fits best",
				"more sizes over a wider range may, though caches can always pass for a factor of log n"))
		}
		verdict, note := opts.Judge(run, c)
		if opts.Expect != nil {
			line.Cells = append(line.Cells, string(verdict))
		}
		if note.Message != "" {
			line.Footnotes = append(line.Footnotes, t.Cite(note)...)
			line.Tone = map[growth.Verdict]document.Tone{growth.Faster: document.Bad, growth.Unsure: document.Doubtful}[verdict]
		}
		t.Add(c.Family.Package, line)
	}
	return t
}

func estimateTable(run *result.Run, curves []*growth.Curve, sizes []float64) *document.Table {
	t, label := curveTable(run, ">size", ">estimate", "interval", "distance")
	for _, c := range curves {
		for _, size := range sizes {
			e := c.At(size)
			where := "within the data"
			switch {
			case size < c.Points[0].Size:
				where = document.Factor(e.Outside) + " below the data"
			case e.Outside > 1:
				where = document.Factor(e.Outside) + " beyond the data"
			}
			t.Add(c.Family.Package, document.Line{Cells: append(label(c), SizeText(size), estimateText(e.Value, c.Unit),
				estimateText(e.Low, c.Unit)+" to "+estimateText(e.High, c.Unit), where)})
		}
	}
	return t
}

// curveTable returns a table whose first columns name a curve, and what fills them.
func curveTable(run *result.Run, rest ...string) (*document.Table, func(*growth.Curve) []string) {
	several, name := len(run.Sides) > 1, familyNamer(run)
	columns := []string{"family", "unit"}
	if several {
		columns = []string{"family", "side", "unit"}
	}
	return &document.Table{Columns: document.Columns(append(columns, rest...)...)}, func(c *growth.Curve) []string {
		if several {
			return []string{name(c.Family), run.Sides[c.Side].Label, c.Unit}
		}
		return []string{name(c.Family), c.Unit}
	}
}

func familyNamer(run *result.Run) func(*growth.Family) string {
	name := namer(run)
	return func(f *growth.Family) string { return name(&result.Benchmark{Name: f.Name, Procs: f.Procs}) }
}

// ClassText returns the best class, and then the others that are plausible.
func ClassText(c *growth.Curve) string {
	if beyondCubic(c) {
		return "faster than n³"
	}
	names := []string{c.Class.String()}
	for _, class := range c.Plausible {
		if class != c.Class {
			names = append(names, class.String())
		}
	}
	return strings.Join(names, " or ")
}

func beyondCubic(c *growth.Curve) bool {
	verdict, _ := c.Judge(growth.Cubic)
	return verdict == growth.Faster
}

// SizeText writes a size exactly, and as briefly as -at would take it.
func SizeText(size float64) string {
	text := strconv.FormatFloat(size, 'f', -1, 64)
	if size >= 1e15 {
		return strconv.FormatFloat(size, 'g', -1, 64)
	}
	for i, prefix := range []string{"k", "M", "G", "T"} {
		if whole := size / math.Pow(1000, float64(i+1)); size >= 1e4 && whole == math.Trunc(whole) {
			text = fmt.Sprintf("%.0f%s", whole, prefix)
		} else if whole := size / math.Pow(1024, float64(i+1)); size >= 1e4 && whole == math.Trunc(whole) && whole < 1024 {
			text = fmt.Sprintf("%.0f%si", whole, strings.ToUpper(prefix))
		}
	}
	return text
}

// estimateText formats a value, with long times as people say them.
func estimateText(value float64, unit string) string {
	const day, year = 86400, 365.25 * 86400
	switch {
	case math.IsInf(value, 1):
		return "∞"
	case unit != metric.Time || value < 1000:
		return document.Quantity(value, unit)
	case value < 2*day:
		return fmt.Sprintf("%.2g hours", value/3600)
	case value < 2*year:
		return fmt.Sprintf("%.0f days", value/day)
	}
	return fmt.Sprintf("%.3g years", value/year)
}

// mostGrowthPlots keeps a page of thousands of rows quick.
const mostGrowthPlots = 60

// growthPlots draws each family's points and best fit, with all sides together:
// for time, and then for any memory that grows.
func growthPlots(run *result.Run, curves []*growth.Curve) []document.Block {
	type key struct {
		family *growth.Family
		unit   string
	}
	groups := distinct.Group(curves, func(c *growth.Curve) key { return key{c.Family, c.Unit} })
	groups = slices.DeleteFunc(groups, func(sides []*growth.Curve) bool {
		grows := slices.ContainsFunc(sides, func(c *growth.Curve) bool { return c.Class != growth.Constant })
		return sides[0].Unit != metric.Time && !grows
	})
	if len(groups) > mostGrowthPlots {
		slices.SortStableFunc(groups, func(a, b []*growth.Curve) int { return metric.Compare(a[0].Unit, b[0].Unit) })
	}

	var plots []document.Block
	name := familyNamer(run)
	for i, sides := range groups[:min(len(groups), mostGrowthPlots)] {
		family, unit := sides[0].Family, sides[0].Unit
		plot := chart.Chart{
			Title: name(family),
			X:     chart.Axis{Label: "size", Scale: chart.Log},
			Y:     chart.Axis{Label: unit, Unit: unit, Scale: chart.Log},
		}
		for _, c := range sides {
			plot.Series = append(plot.Series, growthSeries(run, c)...)
		}
		caption := family.Package
		if rest := len(groups) - mostGrowthPlots; i == mostGrowthPlots-1 && rest > 0 {
			caption += " (not drawn: " + phrase.Count(rest, "more curve") + ")"
		}
		plots = append(plots, document.Plot(caption, plot))
	}
	return plots
}

// growthSeries returns a curve's best fit and its points.
func growthSeries(run *result.Run, c *growth.Curve) []chart.Series {
	name := "best fit: " + c.Class.String()
	if len(run.Sides) > 1 {
		name = run.Sides[c.Side].Label + ", " + name
	}
	fit, points := chart.Series{Name: name}, chart.Series{Name: name, Style: chart.Points}
	for _, p := range c.Points {
		if p.Size > 0 && p.Value > 0 { // the axes have no zero
			points.X, points.Y = append(points.X, p.Size), append(points.Y, p.Value)
			points.Labels = append(points.Labels, fmt.Sprintf("size %s: %s", SizeText(p.Size), document.Quantity(p.Value, c.Unit)))
		}
	}
	const segments = 24
	formula, first, last := c.Formula(), points.X[0], points.X[len(points.X)-1]
	for i := range segments + 1 {
		size := first * math.Pow(last/first, float64(i)/segments)
		fit.X, fit.Y = append(fit.X, size), append(fit.Y, formula(size))
	}
	return []chart.Series{fit, points}
}
