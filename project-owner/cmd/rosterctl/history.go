package main

import (
	"context"
	"errors"
	"slices"

	"roster.internal/contracts/projectv1"
)

// historyPage is the most changes that the owner gives at once.
const historyPage = 20

type historyCommand struct {
	projectArgument
	Limit uint32 `default:"100" help:"How many changes to show."`
}

// Validate is called by kong.
func (c *historyCommand) Validate() error {
	if c.Limit == 0 {
		return errors.New("--limit must be at least 1")
	}
	return nil
}

func (c *historyCommand) Run(ctx context.Context, s *session) error {
	record, err := c.resolve(ctx, s)
	if err != nil {
		return err
	}
	history := &projectv1.ListAccessHistoryResponse{}
	for {
		page, err := ask(ctx, s, projectv1.ListAccessHistory, &projectv1.ListAccessHistoryRequest{
			ProjectId: record.GetProject().GetProjectId(), Limit: min(historyPage, c.Limit-uint32(len(history.Items))), Cursor: history.NextCursor,
		})
		if err != nil {
			return err
		}
		history.Items, history.NextCursor = append(history.Items, page.GetItems()...), page.GetNextCursor()
		if history.NextCursor == "" || uint32(len(history.Items)) >= c.Limit {
			break
		}
	}
	s.result(history, func() { printHistory(ctx, s, history) })
	return nil
}

func printHistory(ctx context.Context, s *session, history *projectv1.ListAccessHistoryResponse) {
	if len(history.GetItems()) == 0 {
		s.line("No change of access is on record.")
		return
	}
	var ids []string
	for _, change := range history.GetItems() {
		for _, access := range slices.Concat(change.GetGained(), change.GetLost()) {
			ids = append(ids, access.GetPartyId())
		}
	}
	nameOf := lookUpNames(ctx, s, ids)

	rows := [][]any{{"WHEN", "REVISION", "CAUSE", "CHANGE", "ROLE", "PARTY", "NAME"}}
	for _, change := range history.GetItems() {
		for i, access := range slices.Concat(change.GetGained(), change.GetLost()) {
			rows = append(rows, []any{
				absolute(change.GetAt()), change.GetRevision(), change.GetCause(), pick(i < len(change.GetGained()), "gained", "lost"),
				access.GetRole(), access.GetPartyId(), nameOf(access.GetPartyId()),
			})
		}
	}
	s.table(rows...)
	if history.GetNextCursor() != "" {
		s.line("There are older changes; raise --limit.")
	}
}
