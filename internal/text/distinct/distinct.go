// Package distinct drops or gathers the repeats in a list, and keeps its order.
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

// Group returns the items that have each key, with the keys in the order first seen.
func Group[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := make(map[K]int)
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}
