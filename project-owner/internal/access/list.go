package access

import (
	"context"
	"slices"
	"time"

	"roster.internal/project-owner/internal/project"
)

// Span is the Projects in which a Party has a row: in order, and up to Limit of those after a given one.
type Span struct {
	Party project.PartyID
	After project.ID
	Limit int
}

// Page is some of the Projects that a Party may view.
type Page struct {
	Items []Answer
	// Next is where the following page starts, or zero after the last. It moves past what was dropped.
	Next project.ID
}

// List gives the Projects after the given one that the Party may view. A no is left out, but a Project
// that cannot be decided fails the page.
func (c *Checker) List(ctx context.Context, session Session, after project.ID, limit int) (Page, error) {
	// Checking the likely candidates reads the Project database, which then shows whether they were the right ones.
	span, arrived := Span{Party: session.Party, After: after, Limit: limit + 1}, time.Now()
	likely := c.projects.LikelyCandidates(span)
	answers := c.mayView(ctx, session, likely[:min(len(likely), limit)])
	candidates, err := c.projects.Candidates(ctx, span, arrived)
	if err != nil {
		return Page{}, err
	}
	if !slices.Equal(candidates, likely) {
		answers = c.mayView(ctx, session, candidates[:min(len(candidates), limit)])
	}

	var page Page
	if len(candidates) > limit {
		page.Next = candidates[limit-1]
	}
	for _, answer := range answers {
		if answer.Err != nil {
			return Page{}, failedPage(answer.Err)
		}
	}

	// The Party may have been suspended, or a grant may have run out, while the Projects were read.
	found, err := c.plain(ctx, subject{party: session.Party})
	if err != nil {
		return Page{}, err
	}
	party := found[0].party
	if !party.CurrentAt(session.AuthVersion) {
		return Page{}, project.ErrNotCurrent
	}
	now := c.clock.Now()
	page.Items = answers[:0]
	for _, answer := range answers {
		if !answer.Allowed() {
			continue
		}
		if answer.Decision, err = answer.Standing.Decide(party, project.View, now); err != nil {
			return Page{}, err
		}
		if answer.Allowed() {
			page.Items = append(page.Items, answer)
		}
	}
	return page, nil
}

func (c *Checker) mayView(ctx context.Context, session Session, ids []project.ID) []Answer {
	questions := make([]Question, len(ids))
	for i, id := range ids {
		questions[i] = session.asks(id, project.View)
	}
	return c.Check(ctx, questions...)
}

// failedPage keeps a vanished candidate, which only a restore can cause, from reading as "no such list".
func failedPage(err error) error {
	if project.KindOf(err) == project.NotFound {
		return errChanging
	}
	return err
}
