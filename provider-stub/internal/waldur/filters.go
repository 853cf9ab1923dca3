package waldur

import (
	"strings"

	"roster.internal/provider-stub/internal/world"
)

// filters collects the conditions that a query puts on rows. An empty parameter is no condition.
type filters[T any] struct {
	x          *exchange
	conditions []func(T) bool
	refused    bool // a value was bad, and that has been answered
}

func (f *filters[T]) where(condition func(T) bool) { f.conditions = append(f.conditions, condition) }

func (f *filters[T]) by(name string, matches func(row T, given string) bool) {
	if given := f.x.query.Get(name); given != "" {
		f.where(func(row T) bool { return matches(row, given) })
	}
}

func (f *filters[T]) exact(name string, of func(T) string) {
	f.by(name, func(row T, given string) bool { return of(row) == given })
}

func (f *filters[T]) substring(name string, of func(T) string) {
	f.by(name, func(row T, given string) bool {
		return strings.Contains(strings.ToLower(of(row)), strings.ToLower(given))
	})
}

func (f *filters[T]) id(name string, of func(T) world.ID) {
	given := f.x.query.Get(name)
	if given == "" {
		return
	}
	id, err := world.ParseID(given)
	if err != nil {
		f.refuse(name, "Enter a valid UUID.")
	}
	f.where(func(row T) bool { return of(row) == id })
}

func (f *filters[T]) refuse(name, message string) {
	if !f.refused {
		f.refused = true
		f.x.badFilter(name, message)
	}
}

// list filters and sorts rows. It reports false if the request has been refused.
func (f *filters[T]) list(rows []T, keys map[string]func(T) string) (world.List[T], bool) {
	if f.refused {
		return world.List[T]{}, false
	}
	return sorted(f.x, world.Filter(rows, func(row T) bool {
		for _, holds := range f.conditions {
			if !holds(row) {
				return false
			}
		}
		return true
	}), keys)
}

func (x *exchange) isTrue(name string) bool { return strings.EqualFold(x.query.Get(name), "true") }
