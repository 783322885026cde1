package stats

// Stopping as soon as an interval looks decisive gives chance many tries. So a
// series may stop for that reason only at fixed sizes, its looks, and each look
// spends a fixed share of the series' alpha. The shares sum to less than one
// together with FinalShare, and so, by the union bound, the interval at
// whichever look ends the series misses with probability below alpha.
const (
	// FirstLook is the fewest pairs that can end a series early.
	FirstLook = 6

	// FinalShare is spent by a series that ends for a reason other than its
	// values: the time ran out, or the user interrupted it.
	FinalShare = 0.3

	earlyLooks = 8   // these share earlyShare equally
	earlyShare = 0.6 // and all later ones share the rest
	lateShare  = 1 - FinalShare - earlyShare
)

// LookShare returns the share of alpha that a look at n pairs spends, or zero
// when n is not a look. Looks grow by about a third:
// 6, 8, 12, 16, 22, 30, 40, 54, and so on.
func LookShare(n int) float64 {
	look, size := 1, FirstLook
	for size < n {
		look++
		size += lookGap(size)
	}
	switch late := float64(look - earlyLooks); {
	case size != n:
		return 0
	case late <= 0:
		return earlyShare / earlyLooks
	default:
		return lateShare / (late * (late + 1))
	}
}

// NextLook returns the first look after n pairs.
func NextLook(n int) int {
	size := FirstLook
	for size <= n {
		size += lookGap(size)
	}
	return size
}

func lookGap(size int) int { return 2 * ((size + 5) / 6) }
