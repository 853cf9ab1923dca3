package party_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/shared/testenv"
	"roster.internal/source-worker/internal/party"
	"roster.internal/source-worker/internal/source"
)

func TestAShortOrHalfFilledReplyIsAnErrorAndNotUnbound(t *testing.T) {
	server, replies := testenv.NATS(t), make(chan []byte, 1)
	service := server.Conn(t, broker.PartyCaller)
	_, err := service.Subscribe(partyv1.ResolveBindings.Subject(broker.WorkerCaller), func(request *nats.Msg) {
		assert.NoError(t, request.Respond(<-replies))
	})
	require.NoError(t, err)
	require.NoError(t, service.Flush())
	client := party.New(server.Client(t, broker.WorkerCaller), source.Instance{Provider: "waldur", Name: "waldur"})

	const id = "b0000000-0000-4000-8000-000000000001"
	for resolutions, want := range map[string][]source.Binding{
		`{"party_id":"` + id + `","binding":{"binding_id":7,"revision":2}}`: {{Party: uuid.MustParse(id), ID: 7, Revision: 2}},
		`{}`: {{}},

		``:                          nil,
		`{},{}`:                     nil,
		`{"party_id":"` + id + `"}`: nil,
		`{"party_id":"` + id + `","binding":{"binding_id":7}}`: nil,
		`{"binding":{"binding_id":7,"revision":2}}`:            nil,
	} {
		var response partyv1.ResolveBindingsResponse
		require.NoError(t, protojson.Unmarshal([]byte(`{"resolutions":[`+resolutions+`]}`), &response))
		reply, err := proto.Marshal(&response)
		require.NoError(t, err)
		replies <- reply

		got, err := client.Resolve(t.Context(), []source.User{{ID: source.ID{1}, Username: "alice"}})
		require.Equal(t, want, got, resolutions)
		require.Equal(t, want == nil, err != nil, resolutions)
	}
}
