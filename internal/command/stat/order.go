package stat

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tare/tare/internal/result"
	"github.com/tare/tare/internal/result/metric"
)

// An Order is a way to sort the lines of a table. The zero Order leaves them as
// Options.Row does.
type Order struct {
	by       string
	reversed bool
}

// ParseOrder reads name, delta or none, with a minus before it for the reverse.
func ParseOrder(text string) (Order, error) {
	by, reversed := strings.CutPrefix(text, "-")
	if !slices.Contains([]string{"name", "delta", "none"}, by) {
		return Order{}, errors.New("write name, delta or none, or -name or -delta for the reverse")
	}
	return Order{by, reversed}, nil
}

// sort puts the lines in order. By delta, as in the first benchstat, the largest
// loss in the second column comes first, and a change that is not significant is none.
func (t *Table) sort(opts Options, rules result.Rules) {
	gain := func(line Line) float64 {
		if len(line.Cells) < 2 || line.Cells[0].Values == nil || line.Cells[1].Values == nil {
			return 0
		}
		base, head := line.Cells[0], line.Cells[1]
		if head.P > opts.Alpha || head.Center == base.Center {
			return 0
		}
		change := (head.Center - base.Center) / math.Abs(base.Center)
		if rules.Metric(t.Unit).Better == metric.Higher {
			return change
		}
		return -change
	}
	sign := 1
	if opts.Order.reversed {
		sign = -1
	}
	switch opts.Order.by {
	case "name":
		slices.SortStableFunc(t.Lines, func(a, b Line) int { return sign * cmp.Compare(a.Label, b.Label) })
	case "delta":
		slices.SortStableFunc(t.Lines, func(a, b Line) int { return sign * cmp.Compare(gain(a), gain(b)) })
	}
}
