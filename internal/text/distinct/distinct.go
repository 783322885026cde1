// Package distinct keeps short lists, such as warnings, in order and free of repeats.
package distinct

import "slices"

// Append is like append, but leaves out each item that the list has by then.
func Append[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
