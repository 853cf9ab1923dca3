package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"roster.internal/contracts/projectv1"
	"roster.internal/contracts/sourcev1"
)

const (
	watchInterval = 2 * time.Second
	// diagnoseInterval spares Waldur and the database, for which a diagnosis is real work.
	diagnoseInterval = 20 * time.Second
	progressWidth    = 30
	clearScreen      = "\x1b[H\x1b[2J"
)

type statusCommand struct {
	Watch bool   `short:"w" help:"Repeat every two seconds until interrupted."`
	Limit uint32 `default:"20" help:"How many stale Projects to list, up to 500."`
}

// diagnosis is the worker's answer, or why there is none.
type diagnosis struct {
	worker *sourcev1.DiagnoseResponse
	err    error
	at     time.Time
}

func diagnose(ctx context.Context, s *session) diagnosis {
	worker, err := ask(ctx, s, sourcev1.Diagnose, &sourcev1.DiagnoseRequest{})
	return diagnosis{worker, err, s.clock.Now()}
}

// examine gives what both status and doctor report. status is nil if the owner did not answer.
func examine(status *projectv1.GetStatusResponse, d diagnosis) findings {
	var found findings
	if d.err != nil {
		found.unanswered("Waldur and the token", d.err)
	} else {
		found.ofWorker(d.worker, d.at)
	}
	if status != nil {
		found.ofOwner(status)
		found.ofCapacity(status, d.worker)
	}
	return found
}

func (c *statusCommand) Run(ctx context.Context, s *session) error {
	var (
		last  diagnosis
		teams findings
	)
	for {
		status, err := ask(ctx, s, projectv1.GetStatus, &projectv1.GetStatusRequest{Limit: c.Limit})
		if err == nil && (last.worker == nil || s.clock.Since(last.at) >= diagnoseInterval) {
			last, teams = diagnose(ctx, s), examineTeams(ctx, s)
		}
		_, passing := errors.AsType[advised](err)
		switch {
		case c.Watch && interrupted(ctx):
			return nil
		case err != nil && (!c.Watch || !passing):
			return err
		case c.Watch && !s.json:
			s.write(pick(isTerminal(s), clearScreen, "\n"))
		}
		if err != nil {
			s.failure(err)
		} else {
			printStatus(s.printer, status, last, teams)
		}
		if !c.Watch || s.err != nil {
			return s.err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.clock.After(watchInterval):
		}
	}
}

func interrupted(ctx context.Context) bool { return ctx.Err() != nil }

func isTerminal(s *session) bool {
	file, ok := s.stdout.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func printStatus(p *printer, status *projectv1.GetStatusResponse, d diagnosis, teams findings) {
	found := append(examine(status, d), teams...).at(problem, warning)
	p.result(object{"status": status, "worker": d.worker, "findings": found}, func() {
		states, now := tally(status), status.GetNow().AsTime()
		headline := fmt.Sprintf("%s ready, %d stale", count(states["ready"], "Project"), states.stale())
		if states.stale() > 0 {
			headline += ", affecting " + count(status.GetAffectedParties(), "person")
		}
		p.line("%s. Freshness budget %s. Last notice: %s.", headline,
			status.GetFreshnessBudget().AsDuration(), cmp.Or(relative(status.GetLastNoticeAt(), now), "none"))
		if states["importing"] > 0 {
			p.line("%s", importProgress(states, d.worker))
		}
		if len(status.GetSources()) > 0 {
			p.line("")
			printSources(p, status)
		}
		if len(status.GetTroubled()) > 0 {
			p.line("")
			printTroubled(p, status.GetTroubled(), now)
			if hidden := int(states.stale()) - len(status.GetTroubled()); hidden > 0 {
				p.line("… and %d more; --limit lists up to 500.", hidden)
			}
		}
		found.print(p)
	})
}

func importProgress(states states, worker *sourcev1.DiagnoseResponse) string {
	done, total := uint64(states.read()), uint64(states.read()+states["importing"])
	filled := int(done * progressWidth / total)
	text := fmt.Sprintf("Importing [%s%s] %d of %d (%d%%)",
		strings.Repeat("#", filled), strings.Repeat(".", progressWidth-filled), done, total, done*100/total)
	if perSecond, _ := pace(worker); perSecond > 0 && worker.GetOutage() == "" {
		text += fmt.Sprintf(", about %s left at one worker's pace", roughly(timeFor(states["importing"]*requestsPerRead, perSecond)))
	}
	return text
}

func printTroubled(p *printer, records []*projectv1.ProjectRecord, now time.Time) {
	rows := [][]any{{"PROJECT", "NAME", "STATE", "FAILURE", "FAILURES", "PEOPLE", "READ DUE"}}
	for _, record := range records {
		view, work := record.GetProject(), record.GetWork()
		rows = append(rows, []any{
			view.GetProjectId(), shorten(cmp.Or(view.GetName(), view.GetExternalId())), stateOf(record),
			work.GetFailure(), work.GetFailures(), record.GetPartyCount(), nextRead(work, now),
		})
	}
	p.table(rows...)
}

func nextRead(work *projectv1.Work, now time.Time) string {
	return pick(work.GetState() == "claimed", "under way", relative(work.GetDueAt(), now))
}
