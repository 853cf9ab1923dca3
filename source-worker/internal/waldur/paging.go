package waldur

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"roster.internal/source-worker/internal/source"
)

const (
	// pageSize is Waldur's cap. A deployment that gives less is followed all the same.
	pageSize      = 300
	parallelPages = 4
	// maxListRows bounds the Projects or users of one customer.
	maxListRows = 2_000_000
)

// Only the relation is looked at. A link's URL may name another host.
var nextLink = regexp.MustCompile(`>\s*;\s*rel="?next\b`)

type page[T row] struct {
	rows rows[T]
	// count is the length of the whole list when this page was served.
	count int
	more  bool
}

func getPage[T row](ctx context.Context, c *Client, job *source.Job, r request, number, size int) (page[T], error) {
	r.query = maps.Clone(r.query)
	r.query.Set("page_size", strconv.Itoa(size))
	if number > 1 {
		r.query.Set("page", strconv.Itoa(number))
	}
	listed, header, err := get[rows[T]](ctx, c, job, r)
	if err != nil {
		return page[T]{}, err
	}
	p := page[T]{rows: listed}
	if p.count, err = strconv.Atoi(header.Get("X-Result-Count")); err != nil || p.count < 0 {
		return page[T]{}, fmt.Errorf("read %s: %w: no valid X-Result-Count", r.name, source.ErrMalformed)
	}
	p.more = slices.ContainsFunc(header.Values("Link"), nextLink.MatchString)
	if p.more && len(p.rows) == 0 {
		return page[T]{}, fmt.Errorf("read %s: %w: an empty page is not the last", r.name, source.ErrUnstable)
	}
	return p, nil
}

// tally is what a walk through a list showed of its steadiness.
type tally struct {
	pages, rows int
	// The counts that the first and the last page gave, and the least and the most that any did.
	first, last, least, most int
	// vanished is set when a page was gone by the time it was asked for.
	vanished bool
}

// whole reports whether the rows, if no two are the same, are the entire list. Lists are sorted by creation, so
// growth adds rows at the end and is harmless; a removal moves rows onto pages that have been read.
func (t tally) whole() bool {
	return !t.vanished && t.rows == t.last && t.least == t.first && t.most == t.last
}

// walk hands every page of a list of at most limit rows to each, one at a time and in any order.
func walk[T row](ctx context.Context, c *Client, job *source.Job, r request, limit int, each func([]T) error) (tally, error) {
	var (
		mu   sync.Mutex
		seen tally
	)
	visit := func(ctx context.Context, number int) (more bool, err error) {
		p, err := getPage[T](ctx, c, job, r, number, pageSize)
		mu.Lock()
		defer mu.Unlock()
		if number > 1 && errors.Is(err, source.ErrNotFound) {
			seen.vanished = true
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if number == 1 {
			seen.first, seen.least = p.count, p.count
		}
		seen.pages++
		seen.rows += len(p.rows)
		seen.last, seen.least, seen.most = p.count, min(seen.least, p.count), max(seen.most, p.count)
		if max(p.count, seen.rows) > limit {
			return false, fmt.Errorf("read %s: %w: over %d rows", r.name, source.ErrTooMany, limit)
		}
		if seen.rows > 2*seen.most+pageSize {
			return false, fmt.Errorf("read %s: %w: pages go on past the count", r.name, source.ErrMalformed)
		}
		return p.more, each(p.rows)
	}

	more, err := visit(ctx, 1)
	if err != nil || !more {
		return seen, err
	}
	// The pages in the middle are read side by side. The last waits for them, so that its count is the latest.
	number, lastPage := 2, (seen.first+seen.rows-1)/seen.rows
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelPages)
	for ; number < lastPage && groupCtx.Err() == nil; number++ {
		middle := number
		group.Go(func() error {
			_, err := visit(groupCtx, middle)
			return err
		})
	}
	for err = group.Wait(); err == nil && more; number++ {
		more, err = visit(ctx, number)
	}
	return seen, err
}

// keyedRow is a row with an identity of its own.
type keyedRow interface {
	row
	key() source.ID
}

// readWhole gives every row of a list exactly once, or fails. It also says how many pages that took.
func readWhole[T keyedRow](ctx context.Context, c *Client, job *source.Job, r request, limit int) ([]T, int, error) {
	var all []T
	keys := map[source.ID]struct{}{}
	seen, err := walk(ctx, c, job, r, limit, func(page []T) error {
		all = append(all, page...)
		for _, row := range page {
			// Old releases give some rows no identity. Those can only be counted.
			if _, repeated := keys[row.key()]; repeated && !row.key().IsZero() {
				return fmt.Errorf("read %s: %w: a row came twice", r.name, source.ErrUnstable)
			}
			keys[row.key()] = struct{}{}
		}
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	if !seen.whole() {
		return nil, 0, fmt.Errorf("read %s: %w: %d rows came of %d", r.name, source.ErrUnstable, seen.rows, seen.most)
	}
	return all, seen.pages, nil
}
