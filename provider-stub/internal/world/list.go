package world

import (
	"slices"

	"github.com/tidwall/btree"
)

// List is an ordered collection whose rows can be read by position. It is valid only inside
// the [World.Read] that gave it.
type List[T any] struct {
	Len int
	// Rows returns a copy of the rows in [from, to), where 0 <= from <= to <= Len.
	Rows func(from, to int) []T
}

// ListOf wraps a slice.
func ListOf[T any](rows []T) List[T] {
	return List[T]{len(rows), func(from, to int) []T { return slices.Clone(rows[from:to]) }}
}

// Filter returns the rows that pass, in a new slice.
func Filter[T any](rows []T, keep func(T) bool) []T {
	var kept []T
	for _, row := range rows {
		if keep(row) {
			kept = append(kept, row)
		}
	}
	return kept
}

// Reversed returns the list in the opposite order.
func (l List[T]) Reversed() List[T] {
	return List[T]{l.Len, func(from, to int) []T {
		rows := l.Rows(l.Len-to, l.Len-from)
		slices.Reverse(rows)
		return rows
	}}
}

// With returns the list with one more row at its end.
func (l List[T]) With(last T) List[T] {
	return List[T]{l.Len + 1, func(from, to int) []T {
		rows := l.Rows(min(from, l.Len), min(to, l.Len))
		if from <= l.Len && to > l.Len {
			rows = append(rows, last)
		}
		return rows
	}}
}

// newIndex returns a counted B-tree, which finds the row at an offset in logarithmic time.
func newIndex[T any](compare func(a, b T) int) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(func(a, b T) bool { return compare(a, b) < 0 }, btree.Options{NoLocks: true})
}

func listIndex[T any](index *btree.BTreeG[T]) List[T] {
	return List[T]{index.Len(), func(from, to int) []T {
		rows := make([]T, 0, to-from)
		if from < to {
			first, _ := index.GetAt(from)
			index.Ascend(first, func(row T) bool {
				rows = append(rows, row)
				return len(rows) < to-from
			})
		}
		return rows
	}}
}
