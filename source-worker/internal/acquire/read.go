package acquire

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"roster.internal/source-worker/internal/source"
)

const (
	readLimit = 45 * time.Second
	// maxPasses bounds the search for two reads in a row that agree.
	maxPasses = 6
	// partyTries rides out the loss of one replica of the Party service.
	partyTries = 3

	// outcomeLost is a read that was never recorded. The other outcomes are the owner's words.
	outcomeLost = "lost"
)

// readProject sees one claim through to its end.
func (w *Worker) readProject(ctx context.Context, claim Claim, asked time.Time, enrolled []source.ID) {
	held, drop := w.leases.hold(ctx, claim, asked)
	defer drop()

	var observation *Observation
	result := w.attempt(held, claim, readLimit, func(ctx context.Context) (err error) {
		observation, err = w.prepare(ctx, claim, enrolled)
		return err
	})
	result.Observation = observation

	outcome := outcomeLost
	defer func() { w.outcomes.WithLabelValues(outcome).Inc() }()
	if errors.Is(context.Cause(held), ErrClaimLost) {
		return
	}
	record := func(ctx context.Context) error {
		recorded, err := w.owner.RecordRead(ctx, claim, result)
		if err == nil {
			outcome = recorded
		}
		return err
	}
	err := w.conclude(ctx, record)
	if errors.Is(err, ErrRefused) && observation != nil {
		w.log.Warn("the owner refused an observation", "project_id", claim.ProjectID, "error", err)
		result = Result{Failure: SourceMalformed}
		err = w.conclude(ctx, record)
	}
	if err != nil && !errors.Is(err, ErrClaimLost) {
		w.log.Warn("a read was not recorded", "project_id", claim.ProjectID, "error", err)
	}
}

// prepare makes an observation out of a stable read and its users' bindings.
func (w *Worker) prepare(ctx context.Context, claim Claim, enrolled []source.ID) (*Observation, error) {
	job := &source.Job{Priority: source.Routine}
	if claim.Urgent {
		job.Priority = source.Urgent
	}
	read, err := w.readStable(ctx, job, claim, enrolled)
	if source.Absent(err) {
		// Hidden looks just like absent, and the operator must be told which it is.
		if unreached := w.provider.CheckReach(ctx, job, claim.Scope, source.ReachProjects); unreached != nil {
			err = unreached
		}
	}
	if err != nil {
		return nil, err
	}
	observation := &Observation{Project: read.project, At: w.clock.Now(), Rows: make([]Row, 0, len(read.grants))}

	var users []source.User
	places := map[source.ID]int{}
	for grant := range read.grants {
		if _, known := places[grant.User.ID]; !known {
			places[grant.User.ID] = len(users)
			users = append(users, grant.User)
		}
	}
	bindings, err := w.resolve(ctx, users)
	if err != nil {
		return nil, err
	}
	for grant := range read.grants {
		observation.Rows = append(observation.Rows, Row{grant.User.ID, grant.Terms, bindings[places[grant.User.ID]]})
	}
	return observation, nil
}

// pass is one read of a Project and its team.
type pass struct {
	project source.Project
	grants  map[source.Grant]struct{}
	token   uint64
}

func (p *pass) agrees(other *pass) bool {
	return other != nil && p.project == other.project && p.token == other.token && maps.Equal(p.grants, other.grants)
}

// readStable reads until two passes in a row agree, and the token that made them is then shown to reach whole teams.
func (w *Worker) readStable(ctx context.Context, job *source.Job, claim Claim, enrolled []source.ID) (*pass, error) {
	var earlier *pass
	for range maxPasses {
		latest, err := w.readOnce(ctx, job, claim, enrolled)
		if errors.Is(err, source.ErrUnstable) {
			earlier = nil
			continue
		}
		if err != nil {
			return nil, err
		}
		// An empty team is what a weak token is shown, so the token is checked after each such pass: one that was
		// mended just before the last check does not get by.
		stable, silent := latest.agrees(earlier), len(latest.grants) == 0 && !latest.project.Removed
		if silent {
			err = w.provider.CheckReach(ctx, job, latest.project.Scope, source.ReachProjects)
		} else if stable {
			err = w.provider.CheckReach(ctx, job, latest.project.Scope, source.ReachTeams)
		}
		if err != nil {
			return nil, err
		}
		if stable && latest.token == w.provider.TokenVersion() {
			return latest, nil
		}
		earlier = latest
	}
	return nil, fmt.Errorf("%w: no two of %d passes agreed", source.ErrUnstable, maxPasses)
}

func (w *Worker) readOnce(ctx context.Context, job *source.Job, claim Claim, enrolled []source.ID) (*pass, error) {
	token := w.provider.TokenVersion()
	project, err := w.provider.Project(ctx, job, claim.External)
	if err != nil {
		return nil, err
	}
	if project.Scope != claim.Scope && !slices.Contains(enrolled, project.Scope) {
		return nil, fmt.Errorf("%w: %s, which is not enrolled", source.ErrForeign, project.Scope)
	}
	read := &pass{project: project, token: token, grants: map[source.Grant]struct{}{}}
	if project.Removed {
		return read, nil
	}
	grants, err := w.provider.Team(ctx, job, claim.External)
	if err != nil {
		return nil, err
	}
	for _, grant := range grants {
		read.grants[grant] = struct{}{}
	}
	return read, nil
}

// resolve gives the bindings of different users, in order.
func (w *Worker) resolve(ctx context.Context, users []source.User) ([]source.Binding, error) {
	bindings := make([]source.Binding, 0, len(users))
	for batch := range slices.Chunk(users, MaxResolve) {
		err := retry(ctx, backoff.WithMaxTries(partyTries), func() error {
			resolved, err := w.parties.Resolve(ctx, batch)
			bindings = append(bindings, resolved...)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errParty, err)
		}
	}
	return bindings, nil
}
