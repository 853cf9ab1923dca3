package main

import (
	"fmt"
	"sort"
	"sync"
	"time"
)

// seat is a person in relation to a Project, by place in its team.
type seat struct{ project, place int }

// The places. Only the changing one's access ever changes.
const (
	manager = iota
	developer
	changing
	outsider
	places
)

// truth is what the answer about a seat must be.
type truth int

const (
	// either holds from when a change begins until Roster is bound to know of it.
	either truth = iota
	yes
	no
	// joining is yes, except that a Party's list cannot name a Project before that has been read.
	joining
)

// violation is a broken promise.
type violation struct {
	kind   kind
	detail string
}

type kind string

const (
	wrongYes      kind = "wrong yes"
	falseNo       kind = "false no"
	lostNotice    kind = "lost notice"
	brokenEvents  kind = "broken events"
	slowRecovery  kind = "slow recovery"
	failedRequest kind = "failed request"
)

// answer is a yes or a no, from a check or implied by a list.
type answer struct {
	seat
	asked, answered time.Time
	allowed         bool
	ofProjectList   bool
	// validUntil is zero unless the answer gave it.
	validUntil time.Time
}

type period struct {
	since time.Time
	truth truth
}

// history is what was true and what Roster said. It is safe for concurrent use.
type history struct {
	mu sync.Mutex
	// periods are in order, and each lasts until the next.
	periods map[seat][]period
	answers []answer
	// failures counts the requests that got neither a yes nor a no, by cause.
	failures map[string]int
}

func newHistory() *history {
	return &history{periods: map[seat][]period{}, failures: map[string]int{}}
}

func (h *history) declare(s seat, t truth) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.periods[s] = append(h.periods[s], period{time.Now(), t})
}

func (h *history) record(answers ...answer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answers = append(h.answers, answers...)
}

func (h *history) fail(cause string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failures[cause]++
}

func (h *history) counts() (answers, failures int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, count := range h.failures {
		failures += count
	}
	return len(h.answers), failures
}

// check gives the wrong answers, and counts those that the history could decide.
func (h *history) check() (violations []violation, decided int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, a := range h.answers {
		during := h.truthDuring(a)
		if during.truth != either {
			decided++
		}
		found := func(k kind, format string, since time.Time) {
			violations = append(violations, violation{k, fmt.Sprintf("%+v at %s: "+format, a.seat, a.asked.Format(time.StampMilli), a.asked.Sub(since))})
		}
		switch {
		case a.allowed && !a.validUntil.IsZero() && !a.asked.Before(a.validUntil):
			found(wrongYes, "asked %s after its evidence expired", a.validUntil)
		case a.allowed && during.truth == no:
			found(wrongYes, "asked %s after access ended", during.since)
		case !a.allowed && (during.truth == yes || during.truth == joining && !a.ofProjectList):
			found(falseNo, "asked %s after access began", during.since)
		}
	}
	return violations, decided
}

// truthDuring gives the period that covers a request from start to end, if one does.
func (h *history) truthDuring(a answer) period {
	periods := h.periods[a.seat]
	next := sort.Search(len(periods), func(i int) bool { return periods[i].since.After(a.asked) })
	if next == 0 || next < len(periods) && !periods[next].since.After(a.answered) {
		return period{}
	}
	return periods[next-1]
}
