// Package access answers capability checks and makes the reads that they guard.
package access

import (
	"context"
	"fmt"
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

// Projects reads the Project database. Every read begins after the call; any error merits a retry.
type Projects interface {
	// Standings gives one for each id, nil where no Project has material.
	Standings(ctx context.Context, ids ...project.ID) ([]*project.Standing, error)
	// Candidates lists, in order, up to limit Projects after the given one in which the Party has a row.
	Candidates(ctx context.Context, party project.PartyID, after project.ID, limit int) ([]project.ID, error)
}

// Parties asks the Party service. Every request is sent after the call; any error merits a retry.
type Parties interface {
	// Get gives one for each id, without names.
	Get(ctx context.Context, ids ...project.PartyID) ([]project.Party, error)
	GetNamed(ctx context.Context, ids ...project.PartyID) ([]project.Party, error)
}

type partyLookup func(ctx context.Context, ids ...project.PartyID) ([]project.Party, error)

// Checker makes every decision.
type Checker struct {
	Projects Projects
	Parties  Parties
	Clock    clockwork.Clock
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
	return c.check(ctx, c.Parties.Get, questions...)
}

func (c *Checker) check(ctx context.Context, lookup partyLookup, questions ...Question) []Answer {
	answers := make([]Answer, len(questions))
	patience := patienceOf(ctx)
	for {
		open, pending := c.round(ctx, lookup, questions, answers, time.Now().Before(patience))
		if open == 0 {
			break
		}
		if open == pending {
			time.Sleep(pendingPoll)
		}
	}

	// A yes from an early round may have run out while the other questions waited.
	now := c.Clock.Now()
	for i := range answers {
		if answer := &answers[i]; answer.Allowed() && !now.Before(answer.ValidUntil) {
			answer.Decision, answer.Err = answer.Standing.Decide(answer.Party, questions[i].Capability, now)
		}
	}
	return answers
}

// patienceOf leaves enough of the deadline to say stale_authority, which tells the caller more than a timeout.
func patienceOf(ctx context.Context) time.Time {
	now, wait := time.Now(), pendingWait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, deadline.Sub(now)*3/4-pendingPoll)
	}
	return now.Add(wait)
}

// round decides the unsettled questions from one Party request and then one Project read.
// It counts those that are still open, and those among them that wait for a pending Project.
func (c *Checker) round(ctx context.Context, lookup partyLookup, questions []Question, answers []Answer, mayWait bool) (open, pending int) {
	partyIDs, projectIDs := make([]project.PartyID, 0, len(questions)), make([]project.ID, 0, len(questions))
	for i, question := range questions {
		if !answers[i].settled {
			partyIDs, projectIDs = append(partyIDs, question.Party), append(projectIDs, question.Project)
		}
	}
	if len(partyIDs) == 0 {
		return 0, 0
	}

	began := time.Now()
	parties, standings, err := c.read(ctx, lookup, partyIDs, projectIDs)
	now := c.Clock.Now()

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
		answer.decide(question, &parties[next], standings[next], began, now)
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

// read asks for the Projects last: a member may be removed while we wait on the Party service.
func (c *Checker) read(ctx context.Context, lookup partyLookup, partyIDs []project.PartyID, projectIDs []project.ID) ([]project.Party, []*project.Standing, error) {
	parties, err := lookup(ctx, partyIDs...)
	if err != nil {
		return nil, nil, fmt.Errorf("ask the Party service: %w", err)
	}
	standings, err := c.Projects.Standings(ctx, projectIDs...)
	return parties, standings, err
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
