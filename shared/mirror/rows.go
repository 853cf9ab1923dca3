package mirror

import (
	"context"
	"maps"
)

// outdate sets changed rows aside, to be loaded again.
func (t *Table[K, V]) outdate(changed []K) {
	for _, id := range changed {
		if value := t.rows[id]; value != nil {
			t.outdated[id] = value
			delete(t.rows, id)
		} else if t.index != nil && t.outdated[id] == nil {
			t.outdated[id] = nil
		}
	}
}

// load adds the wanted rows that are not current, and some of the outdated ones.
func (t *Table[K, V]) load(ctx context.Context, wanted []K) error {
	missing := map[K]bool{}
	for id := range t.outdated {
		if missing[id] = true; len(missing) == maxReloads {
			break
		}
	}
	for _, id := range wanted {
		if t.rows[id] == nil {
			missing[id] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}

	ids, older := make([]K, 0, len(missing)), make([]*V, 0, len(missing))
	for id := range missing {
		ids, older = append(ids, id), append(older, t.remove(t.outdated, id))
	}
	if len(t.outdated) == 0 {
		t.outdated = map[K]*V{} // A map that has been large stays slow to go through.
	}
	loaded, err := t.source.Load(ctx, t.conn, ids, older)
	if err != nil {
		return err
	}
	for i, id := range ids {
		if value := loaded[id]; value != nil {
			t.rows[id] = value
			t.size += t.source.Size(value)
		}
		if t.index != nil {
			t.index.Replace(older[i], loaded[id])
		}
	}
	return nil
}

// shrink drops arbitrary rows until the rest fit the budget.
func (t *Table[K, V]) shrink() {
	if t.size <= t.source.Budget {
		return
	}
	if t.index != nil {
		t.dropIndex()
		maps.DeleteFunc(t.outdated, func(_ K, held *V) bool { return held == nil })
	}
	for id := range t.rows {
		if t.remove(t.rows, id); t.size <= t.source.Budget {
			break
		}
	}
}

func (t *Table[K, V]) remove(from map[K]*V, id K) *V {
	value := from[id]
	if delete(from, id); value != nil {
		t.size -= t.source.Size(value)
	}
	return value
}

func (t *Table[K, V]) forget() {
	t.dropIndex()
	t.rows, t.outdated, t.size = map[K]*V{}, map[K]*V{}, 0
}

func (t *Table[K, V]) dropIndex() {
	if t.index != nil {
		t.index.Clear()
		t.index = nil
	}
}
