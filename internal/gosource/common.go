package gosource

// Common returns the indices of a longest common subsequence of two lists, of
// which neither may be longer than MostCommon.
func Common(a, b []string) [][2]int { return commonLines(a, b) }

// MostCommon is the longest list that Common is sure to compare in full.
const MostCommon = 1 << 12
