package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/tare/tare/internal/judge/growth"
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
	"github.com/tare/tare/internal/text/distinct"
	"github.com/tare/tare/internal/text/phrase"
)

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
