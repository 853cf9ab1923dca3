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
	// Candidates gives the Projects of a span as they are at some moment after since.
	// That usually takes no read if Standings has been called since then.
	Candidates(ctx context.Context, span Span, since time.Time) ([]project.ID, error)
	// LikelyCandidates guesses them, without a read.
	LikelyCandidates(span Span) []project.ID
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
}

// read gives the facts of each subject, from one Party request that is sent after the call and then one Project read.
type read func(ctx context.Context, subjects ...subject) ([]facts, error)

// sharedRead lets all who are waiting go through both steps together. If each step gathered its own
// requests, they would break up into more and smaller groups.
func sharedRead(projects Projects, parties Parties, withNames bool) read {
	limits := coalesce.Limits{Keys: parties.MaxBatch(), Reads: parallelReads, Timeout: readTimeout}
	return coalesce.New(limits, func(ctx context.Context, subjects []subject) ([]facts, error) {
		partyIDs, projectIDs := make([]project.PartyID, 0, len(subjects)), make([]project.ID, 0, len(subjects))
		for i, subject := range subjects {
			if i == 0 || subject.party != subjects[i-1].party {
				partyIDs = append(partyIDs, subject.party)
			}
			if subject.project != (project.ID{}) {
				projectIDs = append(projectIDs, subject.project)
			}
		}

		told, err := parties.Get(ctx, partyIDs, withNames)
		if err != nil {
			return nil, fmt.Errorf("ask the Party service: %w", err)
		}
		// The Projects come last: a member may be removed while we wait on the Party service.
		var standings []*project.Standing
		if len(projectIDs) > 0 {
			if standings, err = projects.Standings(ctx, projectIDs...); err != nil {
				return nil, err
			}
		}

		found := make([]facts, len(subjects))
		for i, subject := range subjects {
			if subject.party != told[0].ID {
				told = told[1:]
			}
			found[i].party = &told[0]
			if subject.project != (project.ID{}) {
				found[i].standing, standings = standings[0], standings[1:]
			}
		}
		return found, nil
	}).Get
}
