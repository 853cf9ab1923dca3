package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type notice struct{ id, body string }

type receiver struct {
	*httptest.Server
	status  atomic.Int64
	notices chan notice
}

func (s *stub) receiveWebhooks() *receiver {
	r := &receiver{notices: make(chan notice, 100)}
	r.status.Store(http.StatusAccepted)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		w.WriteHeader(int(r.status.Load()))
		r.notices <- notice{request.Header.Get("X-Waldur-Message-Id"), string(body)}
	}))
	s.t.Cleanup(r.Close)
	s.control("webhook", `{"url":%q}`, r.URL+"/notices/the-secret")
	return r
}

func (n notice) fields(t *testing.T) (fields row) {
	require.NoError(t, json.Unmarshal([]byte(n.body), &fields))
	return fields
}

func firstDelivery(reply row) row { return reply["webhooks"].([]any)[0].(row) }

func TestEachChangeSendsWaldursEvent(t *testing.T) {
	s := start(t)
	r := s.receiveWebhooks()
	zoe := row{"scope_uuid": glacier, "affected_user_username": "zoe", "user_username": "stub-operator", "role_name": "PROJECT.MEMBER"}
	for _, c := range []struct {
		path, body, event string
		context           row
	}{
		{onGlacier + "grant", `{"username":"zoe"}`, "role_granted", zoe},
		{onGlacier + "expiry", `{"username":"zoe"}`, "role_updated", zoe},
		{onGlacier + "revoke", `{"username":"zoe"}`, "role_revoked", zoe},
		{"users/deactivate", `{"username":"zoe"}`, "user_deactivated", row{"affected_user_username": "zoe"}},
		{onGlacier + "rename", `{"name":"Ice"}`, "project_update_succeeded", row{"project_uuid": glacier}},
		{onGlacier + "move", `{"customer":"` + elsewhere + `","keep_team":true}`, "project_update_succeeded", row{"customer_uuid": elsewhere}},
		{"projects", `{"name":"New","uuid":"` + seeded(1) + `"}`, "project_creation_succeeded", row{"project_uuid": seeded(1)}},
		{"projects/" + seeded(1) + "/remove", "", "project_deletion_succeeded", row{"project_uuid": seeded(1)}},
	} {
		require.Subset(t, firstDelivery(s.control(c.path, "%s", c.body)), row{"status": 202.0, "accepted_at": "2030-03-02T09:15:04Z"})
		require.Len(t, r.notices, 1)
		got := <-r.notices
		require.Empty(t, got.id)
		require.Len(t, got.fields(t), 4)
		require.Equal(t, c.event, got.fields(t)["event_type"])
		require.Subset(t, got.fields(t)["context"], c.context)
	}
}

func TestWebhookOptionsDecideWhatArrives(t *testing.T) {
	for mode, want := range map[string]struct{ notices, members int }{
		"none": {0, 3}, "held": {0, 3}, "duplicate": {2, 3}, "rolled_back": {1, 4},
	} {
		t.Run(mode, func(t *testing.T) {
			s := start(t)
			r := s.receiveWebhooks()
			s.control(onGlacier+"revoke?webhook="+mode, `{"username":"bob"}`)
			require.Len(t, r.notices, want.notices)
			require.Len(t, s.team(), want.members)
		})
	}
}

func TestHeldWebhookCanBeSentLater(t *testing.T) {
	s := start(t)
	r := s.receiveWebhooks()
	held := firstDelivery(s.control(onGlacier+"revoke?webhook=held&shape=consumer", `{"username":"bob"}`))
	s.control("webhook/send", `{"body":%q,"message_id":%q}`, held["body"], held["message_id"])
	require.Equal(t, notice{held["message_id"].(string), held["body"].(string)}, <-r.notices)
}

func TestEarlyWebhookArrivesBeforeTheChangeShows(t *testing.T) {
	s := start(t)
	r := s.receiveWebhooks()
	reply := s.inBackground(http.MethodPost, "/control/"+onGlacier+"revoke?webhook=early&lead=1s", `{"username":"bob"}`)
	<-r.notices
	require.NoError(t, s.clock.BlockUntilContext(t.Context(), 1))
	require.Contains(t, s.team(), "bob")
	s.clock.Advance(time.Second)
	require.Equal(t, "2030-03-02T09:15:05Z", (<-reply).object()["changed_at"])
	require.NotContains(t, s.team(), "bob")
}

func TestConsumerWebhookIsRetriedEightTimesUnderOneID(t *testing.T) {
	s := start(t)
	r := s.receiveWebhooks()
	r.status.Store(http.StatusServiceUnavailable)
	s.control("webhook", `{"shape":"consumer"}`)
	require.Empty(t, s.control(onGlacier+"rename", `{"name":"Ice"}`)["webhooks"])

	require.NotContains(t, firstDelivery(s.control(onGlacier+"revoke", `{"username":"bob"}`)), "accepted_at")
	first := <-r.notices
	require.NotEmpty(t, first.id)
	require.Subset(t, first.fields(t), row{"object_type": "user_role", "granted": false, "scope_uuid": glacier, "user_username": "bob"})
	for _, seconds := range []time.Duration{10, 20, 40, 80, 160, 320, 600, 600} {
		require.NoError(t, s.clock.BlockUntilContext(t.Context(), 1))
		s.clock.Advance(seconds * time.Second)
		require.Equal(t, first, <-r.notices)
	}
	for s.do(http.MethodGet, "/control/webhook", "").object()["retrying"] != 0.0 {
		require.Empty(t, r.notices)
	}
}

func TestUnreachableReceiverIsReportedWithoutTheSecret(t *testing.T) {
	s := start(t)
	s.receiveWebhooks().Close()
	delivery := firstDelivery(s.control(onGlacier+"revoke", `{"username":"bob"}`))
	require.EqualValues(t, 0, delivery["status"])
	require.NotEmpty(t, delivery["error"])
	require.NotContains(t, delivery["error"], "the-secret")
}
