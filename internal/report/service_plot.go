package report

import (
	"github.com/tare/tare/internal/report/chart"
	"github.com/tare/tare/internal/report/document"
	"github.com/tare/tare/internal/result"
)

// seriesBlocks plots the sides over the time of their soaks.
func seriesBlocks(run *result.Run, s *result.Service) (blocks []document.Block) {
	for _, plot := range []struct {
		title, label, unit string
		of                 func(result.Moment) float64
	}{
		{"Latency", "median", "sec", func(m result.Moment) float64 { return m.P50 }},
		{"Slowest request", "latency", "sec", func(m result.Moment) float64 { return m.Max }},
		{"CPU", "of one core", chart.Percent, func(m result.Moment) float64 { return m.Cores }},
		{"Heap", "garbage included", "B", func(m result.Moment) float64 { return m.Heap }},
		{"Resident memory", "", "B", func(m result.Moment) float64 { return m.Resident }},
		{"Goroutines", "", "", func(m result.Moment) float64 { return m.Goroutines }},
	} {
		c := chart.Chart{
			Title: plot.title, Width: 520, Height: 220,
			X: chart.Axis{Label: "time under load", Unit: "sec", Zero: true},
			Y: chart.Axis{Label: plot.label, Unit: plot.unit, Zero: true},
		}
		points := 0
		for i, side := range s.Sides {
			line := chart.Series{Name: run.Role(i)}
			for _, m := range side.Series {
				if y := plot.of(m); y > 0 {
					line.X, line.Y = append(line.X, m.At), append(line.Y, y)
				}
			}
			c.Series, points = append(c.Series, line), points+len(line.X)
		}
		if points > 0 {
			blocks = append(blocks, document.Plot("", c))
		}
	}
	if blocks == nil {
		return nil
	}
	caption := document.Paragraph("These show one more start of each side, alone. Tare collected its garbage now and then, to look for leaks.")
	return append([]document.Block{caption}, blocks...)
}
