// Package access answers capability checks and makes the reads that they guard.
package access

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"

	"roster.internal/project-owner/internal/project"
)

const (
	// maxChanges is how often one question is decided afresh because the material moved under it.
	maxChanges = 3
	// pendingWait is the longest that a question waits for the read that follows a notice.
	pendingWait = 1500 * time.Millisecond
	pendingPoll = 10 * time.Millisecond
)

var errChanging = project.Errorf(project.Stale, "the Project keeps changing")

// Checker makes every decision.
type Checker struct {
	projects              Projects
	plain, named, listing read
	clock                 clockwork.Clock
	bound                 boundTeams
}

// NewChecker makes a Checker.
func NewChecker(projects Projects, parties Parties, clock clockwork.Clock) *Checker {
	return &Checker{
		projects: projects,
		plain:    sharedRead(projects, parties, plan{}),
		named:    sharedRead(projects, parties, plan{withNames: true}),
		listing:  sharedRead(projects, parties, plan{asksTwice: true}),
		clock:    clock,
	}
}

// Question asks whether a Party may do something in a Project.
type Question struct {
	Project    project.ID
	Party      project.PartyID
	Capability project.Capability
	// AuthVersion, if not nil, is the version at which the Party must be current.
	AuthVersion *uint64
}

// Answer is a decision with what it rests on, or else Err.
type Answer struct {
	project.Decision
	Standing *project.Standing
	Party    *project.Party
	Err      error

	changes int
	settled bool
}

// Check answers each question as if it had been asked alone.
func (c *Checker) Check(ctx context.Context, questions ...Question) []Answer {
	return c.check(ctx, c.plain, questions...)
}

func (c *Checker) check(ctx context.Context, read read, questions ...Question) []Answer {
	answers := make([]Answer, len(questions))
	began := time.Now()
	for patience := patienceOf(ctx, began); ; began = time.Now() {
		open, pending := c.round(ctx, read, questions, answers, began, began.Before(patience))
		if open == 0 {
			break
		}
		if open == pending {
			time.Sleep(pendingPoll)
		}
	}

	// A yes from an early round may have run out while the other questions waited.
	now := c.clock.Now()
	for i := range answers {
		if answer := &answers[i]; answer.Allowed() && !now.Before(answer.ValidUntil) {
			answer.Decision, answer.Err = answer.Standing.Decide(answer.Party, questions[i].Capability, now)
		}
	}
	return answers
}

// patienceOf leaves enough of the deadline to say stale_authority, which tells the caller more than a timeout.
func patienceOf(ctx context.Context, now time.Time) time.Time {
	wait := pendingWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, deadline.Sub(now)*3/4-pendingPoll)
	}
	return now.Add(wait)
}

// round decides the unsettled questions from one Party request and then one Project read.
// It counts those that are still open, and those among them that wait for a pending Project.
func (c *Checker) round(ctx context.Context, read read, questions []Question, answers []Answer, began time.Time, mayWait bool) (open, pending int) {
	subjects := make([]subject, 0, len(questions))
	for i, question := range questions {
		if !answers[i].settled {
			subjects = append(subjects, subject{question.Party, question.Project})
		}
	}
	if len(subjects) == 0 {
		return 0, 0
	}

	found, err := read(ctx, subjects...)
	now := c.clock.Now()

	next := 0
	for i, question := range questions {
		answer := &answers[i]
		if answer.settled {
			continue
		}
		if err != nil {
			*answer = Answer{Err: err, settled: true}
			continue
		}
		answer.decide(question, found[next].party, found[next].standing, began, now)
		next++

		waits := mayWait && project.KindOf(answer.Err) == project.Stale &&
			answer.Standing.Marked == project.Pending && now.Before(answer.Standing.ReadExpectedBy)
		if waits {
			answer.settled = false
			pending++
		}
		if !answer.settled {
			open++
		}
	}
	return open, pending
}

func (a *Answer) decide(question Question, party *project.Party, standing *project.Standing, began, now time.Time) {
	earlier := a.Standing
	*a = Answer{Standing: standing, Party: party, changes: a.changes, settled: true}
	switch {
	case question.AuthVersion != nil && !party.CurrentAt(*question.AuthVersion):
		a.Err = project.ErrNotCurrent
		return
	case standing == nil:
		a.Err = project.ErrUnknownProject
		return
	}
	a.Decision, a.Err = standing.Decide(party, question.Capability, now)

	// The two reads show one moment only if the revision stood both before the Party request and after it.
	stood := standing.KnownSince.Before(began) || (earlier != nil && earlier.Revision == standing.Revision)
	if a.Err == nil && !stood {
		a.changes++
		a.Decision, a.Err, a.settled = project.Decision{}, errChanging, a.changes > maxChanges
	}
}
