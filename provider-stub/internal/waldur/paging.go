package waldur

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"roster.internal/provider-stub/internal/fault"
	"roster.internal/provider-stub/internal/world"
)

const (
	defaultPageSize = 10
	maxPageSize     = 300
	foreignOrigin   = "http://waldur-internal.invalid"
)

// writePage answers with the requested page of a list.
func writePage[T any](x *exchange, list world.List[T], fields func(*exchange, T)) {
	size, err := strconv.Atoi(x.query.Get("page_size"))
	if err != nil || size <= 0 {
		size = defaultPageSize
	}
	size = min(size, maxPageSize)
	last := max(1, (list.Len+size-1)/size)
	vanished := x.faults[fault.VanishingPage]
	if x.page < 1 || x.page > last || vanished != nil && (x.page > 1 || vanished.Match.Page == 1) {
		x.body.only = nil
		x.refuse(http.StatusNotFound, "Invalid page.")
		return
	}
	from := (x.page - 1) * size
	rows := list.Rows(from, min(from+size, list.Len))
	if x.faults[fault.RepeatRow] != nil {
		if from > 0 {
			rows[0] = list.Rows(from-1, from)[0]
		} else if last == 1 && len(rows) > 1 {
			rows[1] = rows[0]
		}
	}
	x.header.Set("X-Result-Count", strconv.Itoa(list.Len))
	x.header.Set("Link", x.links(last))
	x.body.root().array(func() {
		for _, row := range rows {
			x.body.object(func() { fields(x, row) })
		}
	})
}

func (x *exchange) links(last int) string {
	origin := x.origin
	if rule := x.faults[fault.ForeignLink]; rule != nil {
		origin = cmp.Or(rule.Origin, foreignOrigin)
	}
	var links []string
	add := func(relation string, page int) {
		query := maps.Clone(x.query)
		if query.Del("page"); page > 1 {
			query.Set("page", strconv.Itoa(page))
		}
		target := strings.TrimSuffix(x.request.URL.EscapedPath()+"?"+query.Encode(), "?")
		links = append(links, fmt.Sprintf("<%s%s>; rel=%q", origin, target, relation))
	}
	add("first", 1)
	if x.page > 1 {
		add("prev", x.page-1)
	}
	if x.page < last {
		add("next", x.page+1)
	}
	add("last", last)
	return strings.Join(links, ", ")
}

// trim applies field=. Unknown names are dropped, and if none is left all fields are given.
func (x *exchange) trim(known []string) {
	x.body.only = world.Filter(x.query["field"], func(name string) bool { return slices.Contains(known, name) })
}

// order reads o=. It returns an empty key for the default order, and answers 400 for an unknown one.
func (x *exchange) order(keys ...string) (key string, descending, ok bool) {
	given := x.query.Get("o")
	key, descending = strings.CutPrefix(given, "-")
	if given != "" && !slices.Contains(keys, key) {
		x.badFilter("o", "Select a valid choice. "+given+" is not one of the available choices.")
		return "", false, false
	}
	return key, descending, true
}

// sorted applies o= to rows that are in order of creation, which is also the default.
func sorted[T any](x *exchange, rows []T, keys map[string]func(T) string) (world.List[T], bool) {
	key, descending, ok := x.order(append(slices.Collect(maps.Keys(keys)), "created")...)
	if by := keys[key]; by != nil {
		slices.SortStableFunc(rows, func(a, b T) int { return strings.Compare(by(a), by(b)) })
	}
	return directed(world.ListOf(rows), descending), ok
}

func directed[T any](list world.List[T], descending bool) world.List[T] {
	if descending {
		return list.Reversed()
	}
	return list
}
