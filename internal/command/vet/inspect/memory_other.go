//go:build !linux

package inspect

// residentBeneath would return the resident bytes of all the descendants of this
// process. Here that is unknown, and only the forecast holds a run within its cap.
func residentBeneath() uint64 { return 0 }
