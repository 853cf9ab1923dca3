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
func (c *Checker) List(ctx context.Context, session Session, after project.ID, limit int) (page Page, failure error) {
	// Checking the remembered candidates reads the Project database, which then shows whether they were the right ones.
	span, arrived := Span{Party: session.Party, After: after, Limit: limit + 1}, time.Now()
	remembered, _ := c.projects.RememberedCandidates(span)
	if len(remembered) > 0 {
		page, failure = c.pageOf(ctx, session, remembered, limit)
		if current, asOf := c.projects.RememberedCandidates(span); asOf.After(arrived) && slices.Equal(current, remembered) {
			return page, failure
		}
	}
	candidates, err := c.projects.Candidates(ctx, span)
	if err != nil {
		return Page{}, err
	}
	if failure != nil && slices.Equal(candidates, remembered) {
		return Page{}, failure
	}
	return c.pageOf(ctx, session, candidates, limit)
}

// pageOf checks up to limit candidates.
func (c *Checker) pageOf(ctx context.Context, session Session, candidates []project.ID, limit int) (page Page, _ error) {
	if len(candidates) > limit {
		candidates, page.Next = candidates[:limit], candidates[limit-1]
	}
	answers, party, err := c.mayView(ctx, session, candidates)
	if err != nil {
		return Page{}, err
	}

	// The Party may have been suspended, or a grant may have run out, while the Projects were read.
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

// mayView decides every Project or fails. It also gives the Party as it was after the last of them had been read.
func (c *Checker) mayView(ctx context.Context, session Session, ids []project.ID) (_ []Answer, party *project.Party, _ error) {
	if len(ids) == 0 {
		found, err := c.plain(ctx, subject{party: session.Party})
		if err != nil {
			return nil, nil, err
		}
		return nil, found[0].party, nil
	}

	questions := make([]Question, len(ids))
	for i, id := range ids {
		questions[i] = session.asks(id, project.View)
	}
	keepingParty := func(ctx context.Context, subjects ...subject) ([]facts, error) {
		found, err := c.listing(ctx, subjects...)
		if err == nil {
			party = found[0].partyAfter
		}
		return found, err
	}
	answers := c.check(ctx, keepingParty, questions...)
	for _, answer := range answers {
		if answer.Err != nil {
			return nil, nil, failedPage(answer.Err)
		}
	}
	return answers, party, nil
}

// failedPage keeps a vanished candidate, which only a restore can cause, from reading as "no such list".
func failedPage(err error) error {
	if project.KindOf(err) == project.NotFound {
		return errChanging
	}
	return err
}
