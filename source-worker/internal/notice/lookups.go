package notice

import (
	"context"
	"slices"
	"sync"
	"time"

	"roster.internal/shared/coalesce"
	"roster.internal/source-worker/internal/source"
)

const lookupTimeout = 15 * time.Second

// lookups lets a burst of notices about one Project share its look-ups. A notice never takes the answer to one that
// began before it arrived, and never waits for another Project's.
type lookups struct {
	reader Reader

	mu       sync.Mutex
	projects map[source.ID]*lookup
}

type lookup struct {
	group *coalesce.Group[struct{}, source.ID]
	users int
}

func (l *lookups) locate(ctx context.Context, project source.ID) (source.ID, error) {
	shared := l.join(project)
	defer l.leave(project, shared)
	scopes, err := shared.group.Get(ctx, struct{}{})
	if err != nil {
		return source.ID{}, err
	}
	return scopes[0], nil
}

func (l *lookups) join(project source.ID) *lookup {
	l.mu.Lock()
	defer l.mu.Unlock()
	shared := l.projects[project]
	if shared == nil {
		shared = &lookup{group: coalesce.New(coalesce.Limits{Keys: maxSettling, Reads: 1, Timeout: lookupTimeout}, func(ctx context.Context, askers []struct{}) ([]source.ID, error) {
			scope, err := l.reader.Locate(ctx, project)
			return slices.Repeat([]source.ID{scope}, len(askers)), err
		})}
		l.projects[project] = shared
	}
	shared.users++
	return shared
}

func (l *lookups) leave(project source.ID, shared *lookup) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if shared.users--; shared.users == 0 {
		delete(l.projects, project)
	}
}
