package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

type probeCommand struct {
	Project    string    `arg:"" optional:"" help:"Roster's UUID of the Project, or Waldur's."`
	Instance   string    `help:"Needed only if several instances have that UUID."`
	AllFailed  bool      `help:"Probe every Project whose last read failed."`
	Generation uint64    `help:"Refuse unless the source is at this generation. The present one by default."`
	Receipt    uuid.UUID `help:"A UUID that makes the command safe to repeat. A new one by default."`
}

// Validate is called by kong.
func (c *probeCommand) Validate() error {
	if c.AllFailed == (c.Project != "") {
		return errors.New("give one Project or --all-failed")
	}
	return nil
}

func (c *probeCommand) Run(ctx context.Context, s *session) error {
	records, err := c.targets(ctx, s)
	if err != nil {
		return err
	}
	receipt := cmp.Or(c.Receipt, uuid.New())
	probes, rows, refused := []object{}, [][]any{{"PROJECT", "NAME", "OUTCOME"}}, 0
	for _, record := range records {
		id := record.GetProject().GetProjectId()
		request := &projectv1.ProbeProjectRequest{
			ProjectId: id, ExpectedGeneration: cmp.Or(c.Generation, record.GetWork().GetGeneration()), ReceiptId: receipt.String(),
		}
		if c.AllFailed {
			// A receipt stands for one probe, so each Project derives its own.
			request.ReceiptId = uuid.NewSHA1(receipt, []byte(id)).String()
		}
		response, err := ask(ctx, s, projectv1.ProbeProject, request)
		outcome := pick(response.GetReplayed(), "replayed", "scheduled")
		switch {
		case err == nil:
		case !c.AllFailed:
			return err
		case broker.CodeOf(err) == broker.Conflict:
			outcome, refused = err.Error(), refused+1
		default:
			return fmt.Errorf("stopped after %d of %d; go on with --receipt %s: %w", len(probes), len(records), receipt, err)
		}
		probes = append(probes, object{"project_id": id, "outcome": outcome})
		rows = append(rows, []any{id, shorten(record.GetProject().GetName()), outcome})
	}

	s.result(object{"receipt_id": receipt, "probes": probes}, func() {
		if len(probes) == 0 {
			s.line("No Project's last read failed.")
			return
		}
		s.table(rows...)
		s.line("Receipt %s. A failure stays on record until a read succeeds.", receipt)
	})
	if refused > 0 {
		return fmt.Errorf("%s refused", count(refused, "probe"))
	}
	return nil
}

func (c *probeCommand) targets(ctx context.Context, s *session) (records []*projectv1.ProjectRecord, err error) {
	if !c.AllFailed {
		record, err := projectArgument{c.Project, c.Instance}.resolve(ctx, s)
		return append(records, record), err
	}
	for request := (&projectv1.ListFailingProjectsRequest{Limit: 500}); ; {
		page, err := ask(ctx, s, projectv1.ListFailingProjects, request)
		if err != nil {
			return nil, err
		}
		records = append(records, page.GetItems()...)
		if request.Cursor = page.GetNextCursor(); request.Cursor == "" {
			return records, nil
		}
	}
}
