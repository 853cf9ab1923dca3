package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
	"roster.internal/contracts/sourcev1"
	"roster.internal/shared/rpc"
	"roster.internal/shared/testenv"
)

const (
	projectID  = "11111111-2222-4333-8444-555555555555"
	externalID = "a1000000000040008000000000000abc"
	customer   = "c1000000000040008000000000000def"
	aliceID    = "aaaaaaaa-2222-4333-8444-555555555555"
	otherID    = "bbbbbbbb-2222-4333-8444-555555555555"
	aliceUser  = "e1000000000040008000000000000abc"
)

var now = time.Date(2030, 5, 1, 12, 0, 0, 0, time.UTC)

// world is a real broker on which the test plays the services.
type world struct {
	*testing.T
	nats    *testenv.Broker
	clock   *clockwork.FakeClock
	environ []string
	stdin   string

	mu sync.Mutex
	// heard is every request that was answered, in order.
	heard []proto.Message
}

func newWorld(t *testing.T) *world {
	nats := testenv.NATS(t)
	return &world{T: t, nats: nats, clock: clockwork.NewFakeClockAt(now), environ: []string{
		"ROSTERCTL_NATS_URL=" + nats.URL, "ROSTERCTL_NATS_PASSWORD=" + nats.Password(broker.OperatorCaller),
	}}
}

func handle[Req, Resp any](w *world, op broker.Operation[Req, Resp], handler func(*Req) (*Resp, error)) {
	service := map[broker.Service]string{
		broker.ProjectService: broker.OwnerCaller, broker.PartyService: broker.PartyCaller, broker.SourceService: broker.WorkerCaller,
	}[op.Service]
	server := rpc.NewServer(w.nats.Client(w, service), rpc.Grants{broker.OperatorCaller: {op.Name}}, slog.Default(), prometheus.NewRegistry())
	rpc.Handle(server, op, rpc.Limits{InFlight: 4, BodyBytes: 1 << 20}, func(_ context.Context, request *Req) (*Resp, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.heard = append(w.heard, any(request).(proto.Message))
		return handler(request)
	})
	require.NoError(w, server.Start(w.Context()))
	w.Cleanup(server.Drain)
}

func reply[Req, Resp any](w *world, op broker.Operation[Req, Resp], response *Resp) {
	handle(w, op, func(*Req) (*Resp, error) { return response, nil })
}

func heard[Req any](w *world) (requests []*Req) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, message := range w.heard {
		if request, ok := any(message).(*Req); ok {
			requests = append(requests, request)
		}
	}
	return requests
}

// run checks the exit code, and gives both outputs.
func (w *world) run(want int, args ...string) (stdout, stderr string) {
	w.Helper()
	var out, errs strings.Builder
	code := run(w.Context(), args, process{w.environ, strings.NewReader(w.stdin), &out, &errs, w.clock})
	require.Equal(w, want, code, "%s%s", &out, &errs)
	return out.String(), errs.String()
}

// says gives all the output with its layout removed.
func (w *world) says(want int, args ...string) string {
	w.Helper()
	stdout, stderr := w.run(want, args...)
	return strings.Join(strings.Fields(stdout+stderr), " ")
}

// findings gives the level of each finding that is not ok, by its code.
func (w *world) findings(want int, args ...string) map[string]level {
	w.Helper()
	stdout, _ := w.run(want, append(args, "--json")...)
	var report struct{ Findings findings }
	require.NoError(w, json.Unmarshal([]byte(stdout), &report))
	levels := map[string]level{}
	for _, finding := range report.Findings.at(problem, warning) {
		require.Equal(w, adviceByCode[finding.Code], finding.advice)
		levels[finding.Code] = finding.Level
	}
	return levels
}

// serveProject answers ShowProject as the owner does.
func (w *world) serveProject(record *projectv1.ProjectRecord) {
	handle(w, projectv1.ShowProject, func(request *projectv1.ShowProjectRequest) (*projectv1.ShowProjectResponse, error) {
		if request.GetProjectId() != projectID && request.GetExternalId() != externalID {
			return nil, broker.Errorf(broker.NotFound, "no such Project")
		}
		return &projectv1.ShowProjectResponse{Record: record}, nil
	})
}

func source() *projectv1.Source {
	return &projectv1.Source{Provider: waldur, Instance: "main", Scope: customer}
}

func ago(d time.Duration) *timestamppb.Timestamp { return timestamppb.New(now.Add(-d)) }

func readyRecord() *projectv1.ProjectRecord {
	return &projectv1.ProjectRecord{
		Project:    &projectv1.ProjectView{ProjectId: projectID, ExternalId: externalID, Name: "Glacier models", Lifecycle: "active", Revision: 3, Source: source()},
		Authority:  &projectv1.Authority{Status: "ready"},
		Work:       &projectv1.Work{State: "succeeded", Generation: 7},
		PartyCount: 4,
	}
}

func staleRecord(status, failure string) *projectv1.ProjectRecord {
	record := readyRecord()
	record.Authority.Status, record.Work.Failure = status, failure
	return record
}

// installation is what the services say of themselves.
type installation struct {
	status         *projectv1.GetStatusResponse
	worker         *sourcev1.DiagnoseResponse
	roles          *projectv1.ListUnsupportedRolesResponse
	unadministered *projectv1.CountUnadministeredProjectsResponse
	summary        *partyv1.GetBindingSummaryResponse
}

func healthy() *installation {
	return &installation{
		status: &projectv1.GetStatusResponse{
			Now: ago(0), FreshnessBudget: durationpb.New(2 * time.Minute), LastNoticeAt: ago(time.Hour),
			Sources: []*projectv1.SourceStatus{{
				Enrolment: &projectv1.Enrolment{Source: source(), Generation: 7},
				Projects:  map[string]uint32{"ready": 1000},
				Survey:    &projectv1.Survey{FinishedAt: ago(time.Second), Took: durationpb.New(5 * time.Second), Requests: 80},
			}},
		},
		worker: &sourcev1.DiagnoseResponse{
			Provider: waldur, Instance: "main", RateLimit: 20, Concurrency: 8, RequestTime: durationpb.New(50 * time.Millisecond),
			NoticesEnabled: true, TokenExpiresAt: ago(-100 * 24 * time.Hour),
		},
		roles:          &projectv1.ListUnsupportedRolesResponse{},
		unadministered: &projectv1.CountUnadministeredProjectsResponse{},
		summary:        &partyv1.GetBindingSummaryResponse{UsernameClaim: "sub", Parties: 10, PartiesWithBinding: 9},
	}
}

func (i *installation) trouble(record *projectv1.ProjectRecord) {
	i.status.Troubled = append(i.status.Troubled, record)
	i.status.Sources[0].Projects[stateOf(record)]++
	i.status.AffectedParties += record.GetPartyCount()
}

// serve leaves out the services whose answers are nil.
func (i *installation) serve(w *world) {
	if i.status != nil {
		reply(w, projectv1.GetStatus, i.status)
		reply(w, projectv1.ListUnsupportedRoles, i.roles)
		reply(w, projectv1.CountUnadministeredProjects, i.unadministered)
	}
	if i.worker != nil {
		reply(w, sourcev1.Diagnose, i.worker)
	}
	if i.summary != nil {
		reply(w, partyv1.GetBindingSummary, i.summary)
	}
}
