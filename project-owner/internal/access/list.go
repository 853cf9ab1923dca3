package access

import (
	"context"

	"roster.internal/project-owner/internal/project"
)

// Page is some of the Projects that a Party may view.
type Page struct {
	Items []Answer
	// Next is where the following page starts, or zero after the last. It moves past what was dropped.
	Next project.ID
}

// List gives the Projects after the given one that the Party may view. A no is left out, but a Project
// that cannot be decided fails the page.
func (c *Checker) List(ctx context.Context, session Session, after project.ID, limit int) (Page, error) {
	candidates, err := c.projects.Candidates(ctx, session.Party, after, limit+1)
	if err != nil {
		return Page{}, err
	}
	var page Page
	if len(candidates) > limit {
		candidates = candidates[:limit]
		page.Next = candidates[limit-1]
	}

	questions := make([]Question, len(candidates))
	for i, id := range candidates {
		questions[i] = session.asks(id, project.View)
	}
	answers := c.check(ctx, c.plain, questions...)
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

// failedPage keeps a vanished candidate, which only a restore can cause, from reading as "no such list".
func failedPage(err error) error {
	if project.KindOf(err) == project.NotFound {
		return errChanging
	}
	return err
}
