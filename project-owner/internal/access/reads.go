package access

import (
	"context"
	"fmt"
	"time"

	"roster.internal/project-owner/internal/project"
	"roster.internal/shared/coalesce"
)

const (
	// parallelReads keeps requests from waiting for a whole round trip before their own can begin.
	parallelReads = 4
	readTimeout   = 4 * time.Second
)

// Projects reads the Project database. Any error merits a retry.
type Projects interface {
	// Standings gives one for each id, nil where no Project has material, from a read that begins after the call.
	Standings(ctx context.Context, ids ...project.ID) ([]*project.Standing, error)
	// Candidates gives the Projects of a span, from a read that begins after the call.
	Candidates(ctx context.Context, span Span) ([]project.ID, error)
	// RememberedCandidates gives them without a read. They reflect all that was committed before asOf,
	// which is usually when the latest call of Standings began, and zero if nothing is remembered.
	RememberedCandidates(span Span) (_ []project.ID, asOf time.Time)
}

// Parties asks the Party service. Every request is sent after the call; any error merits a retry.
type Parties interface {
	// MaxBatch is the most ids that Get takes.
	MaxBatch() int
	// Get gives one for each id.
	Get(ctx context.Context, ids []project.PartyID, withNames bool) ([]project.Party, error)
}

// subject is a Party, and the Project to read after it unless that is zero.
type subject struct {
	party   project.PartyID
	project project.ID
}

// facts are what was read of a subject.
type facts struct {
	party    *project.Party
	standing *project.Standing
	// partyAfter is the Party as it was after the Project read. Only a plan that asks twice sets it.
	partyAfter *project.Party
}

// read gives the facts of each subject, from one Party request that is sent after the call and then one Project read.
type read func(ctx context.Context, subjects ...subject) ([]facts, error)

// plan is what a read adds to that.
type plan struct {
	withNames bool
	// asksTwice ends it with a second Party request.
	asksTwice bool
}

// sharedRead lets all who are waiting go through the steps together. If each step gathered its own
// requests, they would break up into more and smaller groups.
func sharedRead(projects Projects, parties Parties, plan plan) read {
	limits := coalesce.Limits{Keys: parties.MaxBatch(), Reads: parallelReads, Timeout: readTimeout}
	return coalesce.New(limits, func(ctx context.Context, subjects []subject) ([]facts, error) {
		partyIDs, projectIDs := idsOf(subjects)
		before, err := parties.Get(ctx, partyIDs, plan.withNames)
		if err != nil {
			return nil, fmt.Errorf("ask the Party service: %w", err)
		}
		// The Projects come after that: a member may be removed while we wait on the Party service.
		var standings []*project.Standing
		if len(projectIDs) > 0 {
			if standings, err = projects.Standings(ctx, projectIDs...); err != nil {
				return nil, err
			}
		}
		var after []project.Party
		if plan.asksTwice {
			if after, err = parties.Get(ctx, partyIDs, plan.withNames); err != nil {
				return nil, fmt.Errorf("ask the Party service again: %w", err)
			}
		}

		found, place := make([]facts, len(subjects)), 0
		for i, subject := range subjects {
			if subject.party != partyIDs[place] {
				place++
			}
			found[i].party = &before[place]
			if plan.asksTwice {
				found[i].partyAfter = &after[place]
			}
			if subject.project != (project.ID{}) {
				found[i].standing, standings = standings[0], standings[1:]
			}
			if found[i].standing != nil {
				found[i].standing.Prefetch(subject.party)
			}
		}
		return found, nil
	}).Get
}

// idsOf keeps the subjects' order, and names a Party once for each run of its subjects.
func idsOf(subjects []subject) (parties []project.PartyID, projects []project.ID) {
	parties, projects = make([]project.PartyID, 0, len(subjects)), make([]project.ID, 0, len(subjects))
	for i, subject := range subjects {
		if i == 0 || subject.party != subjects[i-1].party {
			parties = append(parties, subject.party)
		}
		if subject.project != (project.ID{}) {
			projects = append(projects, subject.project)
		}
	}
	return parties, projects
}
