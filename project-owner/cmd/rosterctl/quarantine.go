package main

import (
	"context"

	"roster.internal/contracts/projectv1"
)

type quarantineCommand struct {
	Limit uint32 `default:"50" help:"How many deliveries to list, newest first, up to 1000."`
}

func (c *quarantineCommand) Run(ctx context.Context, s *session) error {
	response, err := ask(ctx, s, projectv1.ListQuarantine, &projectv1.ListQuarantineRequest{Limit: c.Limit})
	if err != nil {
		return err
	}
	s.result(response, func() {
		if len(response.GetItems()) == 0 {
			s.line("Nothing is in quarantine.")
			return
		}
		rows := [][]any{{"WHEN", "INSTANCE", "DELIVERY", "REASON"}}
		for _, item := range response.GetItems() {
			rows = append(rows, []any{absolute(item.GetAt()), item.GetInstance(), shorten(item.GetIdentity()), item.GetReason()})
		}
		s.table(rows...)
	})
	return nil
}
