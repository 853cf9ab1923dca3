package main

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/contracts/sourcev1"
)

func TestAHealthyInstallationHasNoFindings(t *testing.T) {
	w := newWorld(t)
	healthy().serve(w)
	require.Empty(t, w.findings(exitOK, "doctor"))
	require.Empty(t, w.findings(exitOK, "status"))
	require.Contains(t, w.says(exitOK, "status"), "1000 Projects ready, 0 stale. Freshness budget 2m0s. Last notice: 1h0m0s ago.")
}

func TestEachTroubleIsNamedWithItsRemedy(t *testing.T) {
	const day = 24 * time.Hour
	survey := func(i *installation) *projectv1.Survey { return i.status.Sources[0].Survey }
	onlyDoctor := []string{
		"owner_down", "party_down", "unknown_mapped_role", "notices_off", "notices_silent",
		"no_sign_ins", "usernames_mismatch", "untrusted_issuer", "binding_ambiguous",
	}
	for _, c := range []struct {
		code  string
		level level
		cause func(*installation)
	}{
		{"owner_down", problem, func(i *installation) { i.status = nil }},
		{"worker_down", problem, func(i *installation) { i.worker = nil }},
		{"party_down", problem, func(i *installation) { i.summary = nil }},
		{"token_rejected", problem, func(i *installation) { i.worker.Outage = "token_rejected" }},
		{"token_weakened", problem, func(i *installation) {
			i.worker.Outage, i.worker.UnreachableScopes = "token_weakened", map[string]string{customer: "no role"}
		}},
		{"token_expiring", warning, func(i *installation) { i.worker.TokenExpiresAt = ago(-10 * day) }},
		{"token_expiring", problem, func(i *installation) { i.worker.TokenExpiresAt = ago(-day) }},
		{"scope_unreachable", problem, func(i *installation) { i.worker.UnreachableScopes = map[string]string{customer: "no role"} }},
		{"no_sources", problem, func(i *installation) { i.status.Sources[0].Enrolment.Withdrawn = true }},
		{"too_many_members", problem, func(i *installation) { i.trouble(staleRecord("failed", "too_many_members")) }},
		{"expired", problem, func(i *installation) { i.trouble(staleRecord("expired", "")) }},
		{"expired", problem, func(i *installation) { i.status.Sources[0].Projects["expired"] = 3 }},
		{"pending", warning, func(i *installation) { i.trouble(staleRecord("pending", "")) }},
		{"source_malformed", problem, func(i *installation) { survey(i).Failure, i.worker.RateLimit = "source_malformed", 100 }},
		{"rate_limit_too_low", warning, func(i *installation) { i.worker.RateLimit = 2 }},
		{"provider_too_slow", warning, func(i *installation) { i.worker.RequestTime = durationpb.New(5 * time.Second) }},
		{"provider_too_slow", warning, func(i *installation) {
			i.worker.RequestTime, survey(i).Took = durationpb.New(500*time.Millisecond), durationpb.New(40*time.Second)
		}},
		{"outbox_stuck", problem, func(i *installation) { i.status.OutboxSize, i.status.OldestUnpublishedAt = 9, ago(time.Minute) }},
		{"quarantine", warning, func(i *installation) { i.status.Quarantined = 1 }},
		{"notice_backlog", warning, func(i *installation) { i.worker.NoticeBacklog = 500 }},
		{"notices_off", warning, func(i *installation) { i.worker.NoticesEnabled = false }},
		{"notices_silent", warning, func(i *installation) { i.status.LastNoticeAt = nil }},
		{"role_unsupported", warning, func(i *installation) { i.roles.Rows = map[string]uint32{"PROJECT.GUEST": 2} }},
		{"no_administrator", warning, func(i *installation) { i.unadministered.Example = &projectv1.DirectoryEntry{} }},
		{"unknown_mapped_role", warning, func(i *installation) { i.worker.UnknownMappedRoles = []string{"PROJECT.MANGER"} }},
		{"no_sign_ins", warning, func(i *installation) { i.summary.Parties, i.summary.PartiesWithBinding = 0, 0 }},
		{"usernames_mismatch", problem, func(i *installation) { i.summary.PartiesWithBinding = 0 }},
		{"untrusted_issuer", warning, func(i *installation) { i.summary.PartiesOfOtherIssuers = 1 }},
		{"binding_ambiguous", warning, func(i *installation) { i.summary.Users = map[string]uint32{"ambiguous": 1} }},
	} {
		t.Run(c.code, func(t *testing.T) {
			t.Parallel()
			w, state := newWorld(t), healthy()
			c.cause(state)
			state.serve(w)
			exit := map[level]int{warning: exitOK, problem: exitFailed}[c.level]

			require.Equal(t, map[string]level{c.code: c.level}, w.findings(exit, "doctor"))
			advice := "[" + c.code + "] Cause: " + adviceByCode[c.code].Cause + " Remedy: " + adviceByCode[c.code].Remedy
			require.Contains(t, w.says(exit, "doctor"), advice)
			if !slices.Contains(onlyDoctor, c.code) {
				require.Contains(t, w.says(exitOK, "status"), advice)
			}
		})
	}
}

func TestStatusSaysWhatIsStaleAndWhoIsAffected(t *testing.T) {
	w, state := newWorld(t), healthy()
	record := staleRecord("failed", "source_denied")
	record.Work.Failures, record.Work.DueAt = 8, ago(-5*time.Minute)
	state.trouble(record)
	state.serve(w)
	said := w.says(exitOK, "status")
	require.Contains(t, said, "1 stale, affecting 4 people")
	require.Contains(t, said, projectID+" Glacier models failed source_denied 8 4 in 5m0s")
}

func TestWatchShowsAnImportsProgressAndOutlastsAFailure(t *testing.T) {
	w, state := newWorld(t), healthy()
	reply(w, sourcev1.Diagnose, state.worker)
	reply(w, projectv1.ListUnsupportedRoles, state.roles)
	reply(w, projectv1.CountUnadministeredProjects, state.unadministered)
	round := 0
	handle(w, projectv1.GetStatus, func(*projectv1.GetStatusRequest) (*projectv1.GetStatusResponse, error) {
		if round++; round == 2 {
			return nil, broker.Errorf(broker.Unavailable, "busy")
		}
		state.status.Sources[0].Projects = map[string]uint32{"ready": uint32(250 * round), "importing": uint32(1000 - 250*round)}
		return state.status, nil
	})

	ctx, interrupt := context.WithCancel(t.Context())
	var out strings.Builder
	exit := make(chan int)
	go func() { exit <- run(ctx, []string{"status", "--watch"}, process{w.environ, nil, &out, &out, w.clock}) }()
	for range 2 {
		require.NoError(t, w.clock.BlockUntilContext(ctx, 1))
		w.clock.Advance(watchInterval)
	}
	require.NoError(t, w.clock.BlockUntilContext(ctx, 1))
	interrupt()
	require.Equal(t, exitOK, <-exit)
	require.Regexp(t, `(?s)250 of 1000 \(25%\), about 2m30s left.*busy.*750 of 1000 \(75%\)`, out.String())
	require.Len(t, heard[sourcev1.DiagnoseRequest](w), 1, "watching does not load the provider")
}

func TestAHostileNameStaysText(t *testing.T) {
	const name = "a\x1b[2J\tb\r\n\u009b\u202e\x7f"
	w, state := newWorld(t), healthy()
	record := staleRecord("expired", "")
	record.Project.Name = name
	state.trouble(record)
	state.serve(w)
	w.serveProject(record)

	for _, args := range [][]string{{"status"}, {"doctor"}, {"project", "show", projectID}, {"project", "close", projectID}, {"--json", "status"}} {
		var out strings.Builder
		run(t.Context(), args, process{w.environ, strings.NewReader(""), &out, &out, w.clock})
		require.Contains(t, out.String(), `a\u001b[2J`, args)
		require.False(t, strings.ContainsAny(out.String(), "\x1b\t\r\u009b\u202e\x7f"), args)
	}

	stdout, _ := w.run(exitOK, "project", "show", projectID, "--json")
	var shown struct {
		Record struct{ Project struct{ Name string } }
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &shown))
	require.Equal(t, name, shown.Record.Project.Name)
}

func TestFindingsThatShareAdviceGiveItOnce(t *testing.T) {
	w, state := newWorld(t), healthy()
	state.roles.Rows = map[string]uint32{"PROJECT.GUEST": 2, "PROJECT.AUDITOR": 1}
	state.serve(w)
	said := w.says(exitOK, "doctor")
	require.Equal(t, 2, strings.Count(said, "[role_unsupported]"))
	require.Equal(t, 1, strings.Count(said, "Remedy:"))
}
