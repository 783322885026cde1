package measure

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// mostLead is how many more times than the other a side may have gone first.
const mostLead = 2

// Order returns the sides in the order for a round, given those of the rounds that count so far.
// It is random, but kept in balance, so that steady drift cancels. Strict alternation would
// balance as well, but it can fall in step with a disturbance that comes and goes.
func Order(random *rand.Rand, sides []int, earlier [][]int) []int {
	first, last := sides[0], sides[len(sides)-1]
	lead := func(order []int) int { return cmp.Compare(slices.Index(order, last), slices.Index(order, first)) }
	order := slices.Clone(sides)
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	total := lead(order)
	for _, before := range earlier {
		total += lead(before)
	}
	if max(total, -total) > mostLead {
		slices.Reverse(order)
	}
	return order
}
