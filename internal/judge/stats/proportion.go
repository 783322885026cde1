package stats

import "gonum.org/v1/gonum/mathext"

// Proportion returns the Clopper-Pearson interval for a share of which k were seen in n.
func Proportion(k, n int, alpha float64) (low, high float64) {
	high = 1
	if k > 0 {
		low = mathext.InvRegIncBeta(float64(k), float64(n-k+1), alpha/2)
	}
	if k < n {
		high = mathext.InvRegIncBeta(float64(k+1), float64(n-k), 1-alpha/2)
	}
	return low, high
}
