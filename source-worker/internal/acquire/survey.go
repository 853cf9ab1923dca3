package acquire

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"roster.internal/source-worker/internal/source"
)

const (
	// surveyLimit ends a survey while its failure can still be recorded: no claim outlasts five minutes.
	surveyLimit       = 4*time.Minute + 30*time.Second
	maxInventoryTries = 3

	inventoryBatch = 5000
	// A confirmation stays well under the broker's payload limit of 1 MiB.
	confirmBatch, confirmBytes = 200, 256 << 10
	// parallelConfirmations keeps a large sweep inside its budget while the owner is busy with checks.
	parallelConfirmations = 3
	// rowBytes is at least what a row takes on the wire, without its role's name.
	rowBytes = 120
)

// surveyScope sees one claim on a scope through to its end.
func (w *Worker) surveyScope(ctx context.Context, claim Claim, asked time.Time, sweep bool) {
	held, drop := w.leases.hold(ctx, claim, asked)
	defer drop()

	job := &source.Job{Priority: source.Bulk}
	// Releasing this claim would bring it straight back, for as long as the token stays weak.
	result := Result{Failure: SourceDenied}
	if w.gate.outage().Cause != TokenWeakened || w.gate.check(held).Cause != TokenWeakened {
		result = w.attempt(held, claim, surveyLimit, func(ctx context.Context) error { return w.survey(ctx, job, claim, sweep) })
	}
	err := w.conclude(ctx, func(ctx context.Context) error {
		return w.owner.FinishSurvey(ctx, claim, result, job.Requests.Load())
	})
	if err != nil && !errors.Is(err, ErrClaimLost) {
		w.log.Warn("a survey was not recorded", "scope", claim.Scope, "error", err)
	}
}

// survey records an inventory and then, if asked, confirms the Projects on which two passes over the scope agree.
func (w *Worker) survey(ctx context.Context, job *source.Job, claim Claim, withSweep bool) error {
	token := w.provider.TokenVersion()
	projects, err := w.inventory(ctx, job, claim.Scope)
	if err != nil {
		return err
	}
	// Neighbours in this order are neighbours in the owner's index.
	slices.SortFunc(projects, func(a, b source.Project) int { return a.ID.Compare(b.ID) })
	for batch := range slices.Chunk(projects, inventoryBatch) {
		ids := make([]source.ID, len(batch))
		for i, project := range batch {
			ids[i] = project.ID
		}
		if err := resend(ctx, func(ctx context.Context) error { return w.owner.RecordInventory(ctx, claim, ids) }); err != nil {
			return err
		}
	}
	w.readsMayBeDue.raise()
	if !withSweep || len(projects) == 0 {
		return nil
	}

	sweep := newSweep(projects)
	if err := w.provider.Members(ctx, job, claim.Scope, sweep.firstPass); err != nil {
		return err
	}
	if projects, err = w.inventory(ctx, job, claim.Scope); err != nil {
		return err
	}
	sweep.listedAgain(projects)
	if err := w.provider.Members(ctx, job, claim.Scope, sweep.secondPass); err != nil {
		return err
	}
	if err := w.provider.CheckReach(ctx, job, claim.Scope, source.ReachTeams); err != nil {
		return err
	}
	if token != w.provider.TokenVersion() {
		return errTokenReplaced
	}
	return w.confirm(ctx, claim, sweep)
}

// errTokenReplaced makes a survey start over.
var errTokenReplaced = errors.New("the token was replaced meanwhile")

// inventory lists a scope. A short list harms nothing, but an empty one must not pass for success unless it is true.
func (w *Worker) inventory(ctx context.Context, job *source.Job, scope source.ID) (projects []source.Project, err error) {
	for range maxInventoryTries {
		if projects, err = w.provider.Projects(ctx, job, scope); !errors.Is(err, source.ErrUnstable) {
			break
		}
	}
	if err == nil && len(projects) == 0 {
		err = w.provider.CheckReach(ctx, job, scope, source.ReachProjects)
	}
	return projects, err
}

func (w *Worker) confirm(ctx context.Context, claim Claim, sweep *sweep) error {
	observed := w.clock.Now()
	sweep.sortUsers()
	bindings, err := w.resolve(ctx, sweep.users)
	if err != nil {
		return err
	}
	var (
		batch []Observation
		size  int
	)
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(parallelConfirmations)
	flush := func() {
		if full := batch; len(full) > 0 {
			group.Go(func() error {
				return resend(sending, func(ctx context.Context) error { return w.owner.ConfirmSweep(ctx, claim, full) })
			})
		}
		batch, size = nil, 0
	}
	for project, rows := range sweep.agreed(bindings) {
		needs := wireSize(project, rows)
		if needs > 2*confirmBytes {
			continue
		}
		if len(batch) == confirmBatch || size+needs > confirmBytes {
			if flush(); sending.Err() != nil {
				break
			}
		}
		batch, size = append(batch, Observation{project, rows, observed}), size+needs
	}
	flush()
	return cmp.Or(group.Wait(), ctx.Err())
}

func wireSize(project source.Project, rows []Row) int {
	size := rowBytes + len(project.Name)
	for _, row := range rows {
		size += rowBytes + len(row.Role.Name)
	}
	return size
}
