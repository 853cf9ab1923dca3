package follower

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/eventsv1"
	"roster.internal/contracts/projectv1"
)

var errStarting = broker.Errorf(broker.Unavailable, "the follower has not read that yet")

// ledger is what the follower knows and what it has yet to read. It does no I/O.
type ledger struct {
	mu      sync.RWMutex
	entries map[string]*entry
	// doubts are the Projects to read, oldest first.
	doubts []string
	// touched are the Projects that may have a change to report, and vanished those that do.
	touched  map[string]bool
	vanished []string
	// listedAt is zero until the directory has been read. relist asks for it to be read again.
	listedAt time.Time
	relist   bool
}

func newLedger() *ledger {
	return &ledger{entries: map[string]*entry{}, touched: map[string]bool{}, relist: true}
}

func (l *ledger) get(id string, now time.Time) (Project, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	switch e := l.entries[id]; {
	case e != nil && e.view != nil:
		return e.project(now), nil
	case e != nil || l.listedAt.IsZero():
		return Project{}, errStarting
	}
	return Project{}, broker.Errorf(broker.NotFound, "no such Project")
}

func (l *ledger) ids() ([]string, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.listedAt.IsZero() {
		return nil, errStarting
	}
	return slices.Sorted(maps.Keys(l.entries)), nil
}

func (l *ledger) hear(subject string, body []byte, now time.Time) {
	kind, id, _ := strings.Cut(strings.TrimPrefix(subject, broker.EventPrefix+"."), ".")
	var event eventsv1.Event
	switch kind {
	case "ProjectChanged":
		event = &eventsv1.ProjectChanged{}
	case "ProjectAuthorityChanged":
		event = &eventsv1.ProjectAuthorityChanged{}
	default:
		return
	}
	malformed := proto.Unmarshal(body, event) != nil

	l.mu.Lock()
	defer l.mu.Unlock()
	if malformed || !l.touch(id).apply(event, now) {
		l.doubt(id)
	}
	if changed, ok := event.(*eventsv1.ProjectAuthorityChanged); ok && changed.GetCause() == "database_restored" {
		// Projects that are younger than the backup are gone, and no event says so.
		l.relist = true
	}
}

// setDirectory has every Project read that is in only one of the directory and the ledger.
func (l *ledger) setDirectory(ids []string, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	listed := make(map[string]bool, len(ids))
	for _, id := range ids {
		if listed[id] = true; l.entries[id] == nil {
			l.doubt(id)
		}
	}
	for id := range l.entries {
		if !listed[id] {
			l.touch(id).behind = true
			l.doubt(id)
		}
	}
	l.listedAt, l.relist = now, false
}

func (l *ledger) setSnapshot(snapshot *projectv1.GetProjectIntegrationSnapshotResponse, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.touch(snapshot.GetProject().GetProjectId()).set(snapshot.GetProject(), snapshot.GetAuthority(), now)
}

func (l *ledger) forget(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries[id].view != nil {
		l.vanished = append(l.vanished, id)
	}
	delete(l.entries, id)
	delete(l.touched, id)
}

func (l *ledger) doubtAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.relist = true
	for id := range l.entries {
		l.doubt(id)
	}
}

// tick finds what has fallen due with time alone.
func (l *ledger) tick(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.relist = l.relist || now.Sub(l.listedAt) >= auditInterval
	for id, e := range l.entries {
		if !now.Before(e.readAt) {
			e.behind = e.behind || e.announced != nil
			l.doubt(id)
		}
	}
}

func (l *ledger) needsDirectory() bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.relist
}

func (l *ledger) hasWork() bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.relist || len(l.doubts) > 0
}

// takeDoubts gives Projects to read. Unless a snapshot follows, the next tick has them read again.
func (l *ledger) takeDoubts(limit int) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.doubts[:min(limit, len(l.doubts))]
	l.doubts = l.doubts[len(taken):]
	for _, id := range taken {
		l.entries[id].queued, l.entries[id].readAt = false, time.Time{}
	}
	return taken
}

func (l *ledger) takeChanges(now time.Time) (ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ids, l.vanished = l.vanished, nil
	for id := range l.touched {
		e := l.entries[id]
		if outline := e.outline(now); outline != e.reported {
			e.reported, ids = outline, append(ids, id)
		}
	}
	// A map that was once large stays slow to walk, even when cleared.
	l.touched = map[string]bool{}
	return ids
}

// touch and doubt need l.mu.
func (l *ledger) touch(id string) *entry {
	if l.entries[id] == nil {
		l.entries[id] = &entry{}
	}
	l.touched[id] = true
	return l.entries[id]
}

func (l *ledger) doubt(id string) {
	if e := l.touch(id); !e.queued {
		e.queued, l.doubts = true, append(l.doubts, id)
	}
}
