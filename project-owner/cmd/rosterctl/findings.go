package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"roster.internal/contracts/projectv1"
	"roster.internal/contracts/sourcev1"
)

const (
	outboxPatience           = 30 * time.Second
	tokenWarning, tokenAlarm = 14 * 24 * time.Hour, 2 * 24 * time.Hour
	backlogWarning           = 100
)

type level string

// A problem makes answers fail now, or is about to. A warning is worth a look.
const (
	fine    level = "ok"
	warning level = "warning"
	problem level = "problem"
)

type finding struct {
	Level   level  `json:"level"`
	Code    string `json:"code"`
	Summary string `json:"summary"`
	advice
}

type findings []finding

func (f *findings) add(level level, code, format string, args ...any) {
	added := finding{Level: level, Code: code, Summary: fmt.Sprintf(format, args...)}
	if level != fine {
		added.advice = adviceFor(code)
	}
	*f = append(*f, added)
}

// unanswered records that a check could not be made, which must never look like a pass.
func (f *findings) unanswered(check string, err error) {
	known, _ := errors.AsType[advised](err)
	f.add(problem, cmp.Or(known.code, "unavailable"), "Cannot check %s: %v", check, err)
}

func (f findings) at(wanted ...level) findings {
	kept := findings{}
	for _, level := range wanted {
		for _, finding := range f {
			if finding.Level == level {
				kept = append(kept, finding)
			}
		}
	}
	return kept
}

// print gives the advice once for findings in a row that share it.
func (f findings) print(p *printer) {
	for i, finding := range f {
		label := fmt.Sprintf("%-8s", strings.ToUpper(string(finding.Level)))
		if finding.Level == fine {
			p.paragraph(label, finding.Summary)
			continue
		}
		if i == 0 || f[i-1].advice != finding.advice {
			p.line("")
		}
		p.paragraph(label, finding.Summary+" ["+finding.Code+"]")
		if i == len(f)-1 || f[i+1].advice != finding.advice {
			p.advice(finding.advice)
		}
	}
}

func (f *findings) ofWorker(worker *sourcev1.DiagnoseResponse, now time.Time) {
	if worker.GetOutage() != "" {
		f.add(problem, worker.GetOutage(), "The worker has stopped reading: %s", cmp.Or(worker.GetOutageDetail(), worker.GetOutage()))
	}
	unreachable := worker.GetUnreachableScopes()
	if worker.GetOutage() == "token_weakened" {
		unreachable = nil // It reaches none, and that has been said.
	}
	for _, scope := range slices.Sorted(maps.Keys(unreachable)) {
		f.add(problem, "scope_unreachable", "The token does not reach customer %s: %s", scope, unreachable[scope])
	}
	if worker.GetOutage() == "" && len(unreachable) == 0 {
		f.add(fine, "token_reach", "Waldur (%s) answers, and the token reaches whole teams and all invitations", worker.GetInstance())
	}

	if expiry := worker.GetTokenExpiresAt(); expiry != nil {
		level := fine
		switch left := expiry.AsTime().Sub(now); {
		case left < tokenAlarm:
			level = problem
		case left < tokenWarning:
			level = warning
		}
		f.add(level, "token_expiring", "The token's expiry is %s (%s)", relative(expiry, now), absolute(expiry))
	}
	if backlog := worker.GetNoticeBacklog(); backlog >= backlogWarning {
		f.add(warning, "notice_backlog", "No outcome yet for %s", count(backlog, "webhook delivery"))
	}
}

func (f *findings) ofOwner(status *projectv1.GetStatusResponse) {
	sources := enrolled(status)
	if len(sources) == 0 {
		f.add(problem, "no_sources", "No source is enrolled")
	}
	for _, source := range sources {
		if failure := source.GetSurvey().GetFailure(); failure != "" {
			f.add(problem, failure, "The last survey of %s failed, so new Projects are missed and the others are read one by one", sourceName(source.GetEnrolment()))
		}
	}
	f.ofProjects(status)

	if oldest := status.GetOldestUnpublishedAt(); oldest != nil && status.GetNow().AsTime().Sub(oldest.AsTime()) > outboxPatience {
		f.add(problem, "outbox_stuck", "%s unpublished, the oldest from %s", count(status.GetOutboxSize(), "event"), relative(oldest, status.GetNow().AsTime()))
	}
	if status.GetQuarantined() > 0 {
		f.add(warning, "quarantine", "%s in quarantine", count(status.GetQuarantined(), "webhook delivery"))
	}
}

// ofProjects makes one finding for each kind of trouble.
func (f *findings) ofProjects(status *projectv1.GetStatusResponse) {
	byTrouble := map[string][]*projectv1.ProjectRecord{}
	for _, record := range status.GetTroubled() {
		byTrouble[troubleOf(record)] = append(byTrouble[troubleOf(record)], record)
	}
	states := tally(status)
	for _, state := range []string{"expired", "pending"} {
		// The list is cut, the failing Projects first, so these may be missing from it.
		if _, listed := byTrouble[state]; !listed && states[state] > 0 && len(status.GetTroubled()) < int(states.stale()) {
			byTrouble[state] = nil
		}
	}
	for _, code := range slices.Sorted(maps.Keys(byTrouble)) {
		level, records := problem, byTrouble[code]
		if code == "pending" {
			level = warning
		}
		if len(records) == 0 {
			f.add(level, code, "%s %s", count(states[code], "Project"), code)
			continue
		}
		more := pick(len(status.GetTroubled()) < int(states.stale()), "At least ", "")
		f.add(level, code, "%s%s %s, such as %s", more, count(len(records), "Project"),
			pick(records[0].GetWork().GetFailure() == "", code, "cannot be read"), projectName(records[0]))
	}
	if len(byTrouble) == 0 {
		f.add(fine, "freshness", "%s ready, none stale", count(states["ready"], "Project"))
	}
}

// stateOf gives the one word for a Project that the owner also counts by.
func stateOf(record *projectv1.ProjectRecord) string {
	view, authority := record.GetProject(), record.GetAuthority()
	switch {
	case view.GetLifecycle() == "closed":
		return "closed"
	case authority.GetWithdrawn():
		return "withdrawn"
	case view.GetLifecycle() == "removed":
		return "removed"
	case view.GetRevision() == 0 && authority.GetStatus() != "failed":
		return "importing"
	}
	return authority.GetStatus()
}

// troubleOf gives the code for why a Project says yes to nobody or cannot be read, or nothing if it is healthy.
func troubleOf(record *projectv1.ProjectRecord) string {
	switch state, failure := stateOf(record), record.GetWork().GetFailure(); {
	case record.GetCorrupt():
		return "corrupt"
	case state == "closed", state == "withdrawn":
		return "project_" + state
	case failure != "":
		return failure
	case state == "removed":
		return "project_removed"
	case state == "ready":
		return ""
	default:
		return state
	}
}

// states counts Projects by state.
type states map[string]uint32

func tally(status *projectv1.GetStatusResponse) states {
	total := states{}
	for _, source := range status.GetSources() {
		for state, n := range source.GetProjects() {
			total[state] += n
		}
	}
	return total
}

func (s states) stale() uint32 { return s["pending"] + s["failed"] + s["expired"] }

// read counts the Projects that have been read, or tried, and need renewing.
func (s states) read() uint32 { return s["ready"] + s.stale() }

func enrolled(status *projectv1.GetStatusResponse) []*projectv1.SourceStatus {
	return slices.DeleteFunc(slices.Clone(status.GetSources()), func(s *projectv1.SourceStatus) bool { return s.GetEnrolment().GetWithdrawn() })
}

func sourceName(enrolment *projectv1.Enrolment) string {
	name := enrolment.GetSource().GetInstance() + "/" + enrolment.GetSource().GetScope()
	if enrolment.GetLabel() != "" {
		name += " (" + shorten(enrolment.GetLabel()) + ")"
	}
	return name
}

// projectName falls back on the provider's id: a Project that was never read has no name.
func projectName(record *projectv1.ProjectRecord) string {
	view := record.GetProject()
	return named(cmp.Or(view.GetName(), view.GetExternalId()), view.GetProjectId())
}

func named(name, id string) string { return `"` + shorten(name) + `" (` + id + ")" }
