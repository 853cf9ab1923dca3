// Package mirroring_test follows changes and faults from Waldur to the answers, through the running suite.
package mirroring_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/browser"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stacktest"
	"roster.internal/devstack/stub"
)

const patience = 45 * time.Second

// common is the suite that tests take in turn. Each puts back what it changes.
var common *stack.Stack

func TestMain(m *testing.M) {
	code := m.Run()
	if common != nil {
		common.Stop()
		os.RemoveAll(common.Dir)
	}
	os.Exit(code)
}

// suite is a running stack as one test sees it.
type suite struct {
	*stack.Stack
	t                *testing.T
	stub             stub.Client
	operator, reader *broker.Client
}

// shared gives the common suite, which has the default freshness budget. The test must not be parallel.
func shared(t *testing.T) *suite {
	if common == nil {
		binDir := stacktest.BinDir(t)
		dir, err := os.MkdirTemp("", "mirroring")
		require.NoError(t, err)
		common, err = stack.Start(t.Context(), stack.Options{Dir: dir, BinDir: binDir, Env: map[string]string{"WALDUR_RATE_LIMIT": "5000"}})
		require.NoError(t, err)
	}
	return attach(t, common)
}

func own(t *testing.T, env map[string]string) *suite {
	return attach(t, stacktest.Start(t, stack.Options{Env: env}))
}

func attach(t *testing.T, running *stack.Stack) *suite {
	s := &suite{Stack: running, t: t, stub: stub.Client(running.StubURL)}
	s.operator, s.reader = s.connect(broker.OperatorCaller), s.connect(stack.DemoCaller)
	return s
}

func (s *suite) connect(caller string) *broker.Client {
	client, err := s.Connect(caller)
	require.NoError(s.t, err)
	s.t.Cleanup(client.Close)
	return client
}

// ask calls an operation that must succeed. Like every helper here, it also works in a clean-up.
func ask[Req, Resp any](t require.TestingT, client *broker.Client, op broker.Operation[Req, Resp], request *Req) *Resp {
	response, err := op.Call(context.Background(), client, request)
	require.NoError(t, err, op.Name)
	return response
}

func (s *suite) eventually(condition func(require.TestingT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) { condition(t) }, patience, 10*time.Millisecond)
}

func (s *suite) post(path string, body any) stub.Reply {
	s.t.Helper()
	reply, err := s.stub.Post(context.Background(), path, body)
	require.NoError(s.t, err)
	return reply
}

// fault lasts until clearFaults or the end of the test.
func (s *suite) fault(fields stub.Fields) {
	s.post("faults", fields)
	if s.Stack == common {
		s.t.Cleanup(s.clearFaults)
	}
}

func (s *suite) clearFaults() { require.NoError(s.t, s.stub.ClearFaults(context.Background())) }

// awaitFault waits until the oldest fault has hit a request.
func (s *suite) awaitFault() {
	s.eventually(func(t require.TestingT) {
		var faults []struct{ Hits int }
		require.NoError(t, s.stub.Do(context.Background(), http.MethodGet, "faults", nil, &faults))
		require.Positive(t, faults[0].Hits)
	})
}

// requests counts what the provider has ever been asked, by endpoint.
func (s *suite) requests() (total int, byEndpoint map[string]int) {
	var counters struct {
		Total     int
		Endpoints map[string]int
	}
	require.NoError(s.t, s.stub.Do(context.Background(), http.MethodGet, "counters", nil, &counters))
	return counters.Total, counters.Endpoints
}

// limitToken gives the worker's token another reach, until restore or the end of the test.
func (s *suite) limitToken(reach string) (restore func()) {
	s.post("tokens", stub.Fields{"reach": reach, "username": "roster"})
	restore = func() {
		s.post("tokens", stub.Fields{"reach": "support"})
		s.awaitOutage("")
	}
	s.t.Cleanup(restore)
	return restore
}

// metric gives the worker's values of a metric with one label, leaving out zeros.
func (s *suite) metric(t require.TestingT, name string) map[string]int {
	response, err := http.Get(s.Process(stack.Worker).OpsURL + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	lines := regexp.MustCompile(`(?m)^`+name+`\{\w+="(\w+)"\} (\d+)$`).FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, lines, name)
	values := map[string]int{}
	for _, line := range lines {
		if value, _ := strconv.Atoi(line[2]); value > 0 {
			values[line[1]] = value
		}
	}
	return values
}

// awaitOutage waits until the worker gives that cause for claiming no work, or none if it is empty.
func (s *suite) awaitOutage(cause string) {
	s.t.Helper()
	want := map[string]int{cause: 1}
	delete(want, "")
	s.eventually(func(t require.TestingT) { require.Equal(t, want, s.metric(t, "roster_provider_outage")) })
}

// settleNotices waits until every webhook so far has its outcome.
func (s *suite) settleNotices() {
	s.t.Helper()
	js, err := jetstream.New(s.connect(broker.WorkerCaller).Conn())
	require.NoError(s.t, err)
	s.eventually(func(t require.TestingT) {
		stream, err := js.Stream(context.Background(), broker.NoticeStream)
		require.NoError(t, err)
		require.Zero(t, stream.CachedInfo().State.Msgs)
	})
}

// outcomes counts what became of the webhooks that send causes.
func (s *suite) outcomes(send func()) map[string]int {
	s.settleNotices()
	before := s.metric(s.t, "roster_notices_total")
	send()
	s.settleNotices()
	counts := map[string]int{}
	for outcome, count := range s.metric(s.t, "roster_notices_total") {
		if count > before[outcome] && outcome != "retried" {
			counts[outcome] = count - before[outcome]
		}
	}
	return counts
}

func (s *suite) send(webhook stub.Webhook) {
	reply := s.post("webhook/send", stub.Fields{"body": webhook.Body, "message_id": webhook.MessageID})
	require.Equal(s.t, http.StatusAccepted, reply.Webhooks[0].Status)
}

func (s *suite) source(customer string) *projectv1.Source {
	return &projectv1.Source{Provider: "waldur", Instance: s.Instance, Scope: customer}
}

func (s *suite) foreignCustomer() string {
	return s.post("customers", stub.Fields{"name": "Another"}).UUID
}

// enrolledCustomer is withdrawn at the end of the test.
func (s *suite) enrolledCustomer() string {
	customer := s.foreignCustomer()
	ask(s.t, s.operator, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: s.source(customer)})
	s.t.Cleanup(func() {
		ask(s.t, s.operator, projectv1.WithdrawSource, &projectv1.WithdrawSourceRequest{Source: s.source(customer)})
	})
	return customer
}

func (s *suite) status(t require.TestingT, customer string) (found *projectv1.SourceStatus) {
	for _, source := range ask(t, s.operator, projectv1.GetStatus, &projectv1.GetStatusRequest{Limit: 1}).GetSources() {
		if source.GetEnrolment().GetSource().GetScope() == customer {
			found = source
		}
	}
	return found
}

// survey brings a customer's survey forward, as a starting worker does, and waits for one that began after the call.
func (s *suite) survey(customer string) (status *projectv1.SourceStatus) {
	s.t.Helper()
	asked := time.Now()
	s.eventually(func(t require.TestingT) {
		status = s.status(t, customer)
		if last := status.GetSurvey(); !last.GetFinishedAt().AsTime().Add(-last.GetTook().AsDuration()).After(asked) {
			ask(t, s.operator, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: s.source(customer), AtStart: true})
			require.Fail(t, "no new survey has ended")
		}
	})
	return status
}

// person has signed in and accepted the policy.
type person struct {
	*browser.Session
	username string
}

var serial atomic.Int64

func newUsername() string { return fmt.Sprint("person-", serial.Add(1)) }

func (s *suite) person() person { return s.signIn(newUsername()) }

func (s *suite) signIn(username string) person {
	session, err := s.SignIn(s.t.Context(), username)
	require.NoError(s.t, err)
	stacktest.HoldToContract(s.t, session)
	require.NoError(s.t, session.AcceptPolicy(s.t.Context()))
	return person{session, username}
}

func (p person) projects(t require.TestingT) (ids []string) {
	var list struct {
		Items []struct {
			ProjectID string `json:"project_id"`
		}
	}
	require.NoError(t, p.Get(context.Background(), "/api/v1/me/projects", &list))
	for _, item := range list.Items {
		ids = append(ids, item.ProjectID)
	}
	return ids
}

// hook is an event hook about a Project, unlike any before it.
func hook(external string) stub.Webhook {
	return stub.Webhook{Body: fmt.Sprintf(`{"event_type":"project_update_succeeded","message":%q,"context":{"project_uuid":%q}}`, uuid.New(), external)}
}
