package why

import "slices"

// apportion makes the shares of ranked causes parts of one whole: the change in the
// metric, and in the direction, of the first that has one. The others are further views
// of that change, such as the time that it costs, and keep their figures but no share.
// Nor has a cause a share if one before it has counted the same function.
func apportion(causes []Cause) {
	var counted []*Cause
	var sum float64
	for i := range causes {
		c := &causes[i]
		if c.Share == 0 || len(c.Costs) == 0 || slices.ContainsFunc(counted, c.excludedBy) {
			c.Share = 0
			continue
		}
		counted = append(counted, c)
		sum += c.Share
	}
	// Each was estimated alone.
	for _, c := range counted {
		c.Share /= max(sum, 1)
	}
}

// excludedBy reports whether c's share cannot be added to that of an earlier cause.
func (c *Cause) excludedBy(earlier *Cause) bool {
	if c.Costs[0].Metric != earlier.Costs[0].Metric || c.Direction != earlier.Direction {
		return true
	}
	// The collector's time is in no function's, and costs without a direction are by line.
	if c.Kind == GC || earlier.Kind == GC || c.Direction == "" {
		return false
	}
	functions := append([]string{earlier.Function}, earlier.covers...)
	return slices.ContainsFunc(append([]string{c.Function}, c.covers...), func(f string) bool {
		return slices.Contains(functions, f)
	})
}
