package mirroring_test

import (
	"bytes"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

// capture keeps whatever passes through it.
type capture struct {
	mu    sync.Mutex
	bytes []byte
}

func (c *capture) add(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bytes = append(c.bytes, data...)
}

func (c *capture) all() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.bytes)
}

// traced starts a suite that logs everything and exports its spans. Protobuf messages that are joined end to end
// are one message, so the capture reads as one export.
func traced(t *testing.T) (*suite, *capture) {
	spans := &capture{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			spans.add(body)
		}
	}))
	t.Cleanup(collector.Close)
	return own(t, map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL, "OTEL_BSP_SCHEDULE_DELAY": "50", "LOG_LEVEL": "debug"}), spans
}

// dumpInvitations gives the edge's whole answer, and the id of the trace that the request began.
func (p *project) dumpInvitations() (dump []byte, traceID string) {
	id := uuid.New()
	traceID = hex.EncodeToString(id[:])
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, p.EdgeURL+p.invitationsPath(), nil)
	require.NoError(p.t, err)
	request.Header.Set("Traceparent", "00-"+traceID+"-0123456789abcdef-01")
	response, err := p.manager.Client.Do(request)
	require.NoError(p.t, err)
	defer response.Body.Close()
	dump, err = httputil.DumpResponse(response, true)
	require.NoError(p.t, err)
	return dump, traceID
}

// servicesAbove follows a span up to the root of its trace, and names each service on the way once.
func servicesAbove(t require.TestingT, export []byte, traceID, name string) (services []string) {
	var data tracev1.TracesData
	require.NoError(t, proto.Unmarshal(export, &data))
	type link struct{ service, parent string }
	links, at := map[string]link{}, ""
	for _, resource := range data.GetResourceSpans() {
		var service string
		for _, attribute := range resource.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.name" {
				service = attribute.GetValue().GetStringValue()
			}
		}
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				if hex.EncodeToString(span.GetTraceId()) != traceID {
					continue
				}
				links[string(span.GetSpanId())] = link{service, string(span.GetParentSpanId())}
				if span.GetName() == name {
					at = string(span.GetSpanId())
				}
			}
		}
	}
	for ; links[at].service != ""; at = links[at].parent {
		services = append(services, links[at].service)
	}
	return slices.Compact(services)
}

func TestTrapInvitationUUIDsAndOtherSecretsStayWhereTheyBelong(t *testing.T) {
	t.Parallel()
	s, spans := traced(t)
	replies, events := &capture{}, &capture{}
	_, err := s.reader.Conn().Subscribe(broker.EventPrefix+".>", func(message *nats.Msg) { events.add(message.Data) })
	require.NoError(t, err)
	require.NoError(t, s.reader.Conn().Flush())

	p := s.project()
	invited := p.change("invite", stub.Fields{"count": 3}).UUIDs
	read := func(status string) {
		dump, _ := p.dumpInvitations()
		require.Contains(t, string(dump), "HTTP/1.1 "+status)
		replies.add(dump)
	}
	read("200")
	t.Run("one trace goes from the edge through the owner to the worker", func(t *testing.T) {
		_, traceID := p.dumpInvitations()
		attach(t, s.Stack).eventually(func(t require.TestingT) {
			require.Equal(t, []string{stack.Worker, stack.Owner, stack.Edge}, servicesAbove(t, spans.all(), traceID, "waldur invitations"))
		})
	})

	// Errors are where a row gets quoted, so each field in turn is made to hold a credential.
	for _, fault := range []stub.Fields{
		{"kind": "set_field", "field": "expires", "value": invited[0]},
		{"kind": "set_field", "field": "role_name", "value": invited[0]},
		{"kind": "set_field", "field": "scope_uuid", "value": invited[0]},
		{"kind": "set_field", "field": "customer_uuid", "value": invited[0]},
		{"kind": "set_field", "field": "email", "value": []string{invited[0]}},
		{"kind": "repeat_row"}, {"kind": "truncated"}, {"kind": "cut"},
	} {
		fault["endpoint"] = "invitations"
		s.fault(fault)
		read("503")
		s.clearFaults()
	}

	// The stub's users/me holds the token, and a consumer's webhook an address.
	s.fault(stub.Fields{"kind": "truncated", "endpoint": "me"})
	read("503")
	s.clearFaults()
	webhook := p.change("revoke?shape=consumer", p.member.fields()).Webhooks[0]
	s.send(stub.Webhook{Body: webhook.Body[:len(webhook.Body)-1]})
	p.synced()
	// A webhook that finds nobody listening makes an error that could quote its URL.
	s.Process(stack.Worker).Stop()
	p.change("grant", p.member.fields())
	s.eventually(func(t require.TestingT) { require.Contains(t, string(events.all()), "notice_accepted") })
	s.Stop()

	logs := readLogs(t, s.Dir)
	require.Contains(t, string(logs), "read invitations", "the operator is told the cause")
	require.Contains(t, string(spans.all()), "waldur invitations")
	require.Contains(t, string(replies.all()), "@example.invalid")

	var credentials []string
	for _, text := range invited {
		id := uuid.MustParse(text)
		credentials = append(credentials, text, strings.ToUpper(text), id.String(), string(id[:]))
	}
	edge, err := url.Parse(s.EdgeURL)
	require.NoError(t, err)
	cookies := p.manager.Client.Jar.Cookies(edge)
	require.Len(t, cookies, 1)
	credentials = append(credentials, s.StubToken, path.Base(s.NoticeURLs[0]))

	for place, content := range map[string][]byte{"replies": replies.all(), "logs": logs, "events": events.all(), "traces": spans.all()} {
		secrets := credentials
		if place != "replies" {
			secrets = slices.Concat(secrets, []string{cookies[0].Value, "@example.invalid"})
		}
		for _, secret := range secrets {
			assert.False(t, bytes.Contains(content, []byte(secret)), "the %s hold %q", place, secret)
		}
	}
}

func readLogs(t *testing.T, dir string) (logs []byte) {
	files, err := filepath.Glob(filepath.Join(dir, "*.log"))
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(files), 8, "five services and three servers")
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		logs = append(logs, content...)
	}
	return logs
}
