package benchlint

import "github.com/tare/tare/internal/analysis/benchmodel"

func nAssigned() rule {
	return rule{
		name:    "n-assigned",
		summary: "the benchmark writes to b.N",
		detail: `The harness divides the time by whatever b.N holds at the end, and picks the next
count from it. For a fixed count, run with -benchtime=100x. For a cost per item,
use ReportMetric.`,
		wrong: `
b.N = 500
for range b.N {
	parse(input)
}`,
		right: `
for range b.N {
	parse(input)
}`,
		check: func(b *benchmark) []fault {
			write := b.Root.Find(func(s *step) bool { return s.Kind == benchmodel.WriteN })
			if write == nil {
				return nil
			}
			return one(write, "b.N is changed, and the harness both divides by it and picks the next count from it, so the iterations and ns/op are wrong",
				"leave it alone: use -benchtime=100x for a fixed count, and b.ReportMetric for a cost per item")
		},
	}
}
