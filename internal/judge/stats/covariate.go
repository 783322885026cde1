package stats

import "math"

const (
	// leastForSlope is the fewest points from which a slope is taken.
	leastForSlope = 5

	// slopeErrors is how many standard errors from zero a slope must be. One that is
	// fitted to noise would only add to it.
	slopeErrors = 2
)

// Explained returns the part of each y that its x accounts for, by a slope of at most steepest. The
// slope for each comes from the other points, so that what is left is not too small by fitting.
func Explained(y, x []float64, steepest float64) []float64 {
	explained := make([]float64, len(y))
	n := float64(len(y))
	if n <= leastForSlope {
		return explained
	}
	meanX, meanY := Mean(x), Mean(y)
	var xx, xy, yy float64
	for i := range y {
		dx, dy := x[i]-meanX, y[i]-meanY
		xx, xy, yy = xx+dx*dx, xy+dx*dy, yy+dy*dy
	}
	weight := n / (n - 1) // of a point's products, in the sums
	for i := range y {
		dx, dy := x[i]-meanX, y[i]-meanY
		xx, xy, yy := xx-weight*dx*dx, xy-weight*dx*dy, yy-weight*dy*dy
		slope := xy / xx
		standardError := math.Sqrt(max(yy-slope*xy, 0) / (n - 3) / xx)
		if math.Abs(slope) > slopeErrors*standardError {
			explained[i] = max(min(slope, steepest), -steepest) * x[i]
		}
	}
	return explained
}
