package brokerconf_test

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/shared/testenv"
)

const (
	reader   = "portal"
	patience = 10 * time.Second
	anEvent  = "roster.events.v1.ProjectChanged.p1"
)

// refused reports whether the broker turned down what act did on a new connection.
func refused(t *testing.T, b *testenv.Broker, caller string, act func(*nats.Conn) error) bool {
	t.Helper()
	conn := b.Conn(t, caller, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	require.NoError(t, act(conn))
	require.NoError(t, conn.Flush())
	if conn.LastError() == nil {
		return false
	}
	require.ErrorIs(t, conn.LastError(), nats.ErrPermissionViolation)
	return true
}

func TestWhoMayPublishWhere(t *testing.T) {
	b := testenv.NATS(t, reader)
	everyone := []string{reader, broker.EdgeCaller, broker.OperatorCaller, broker.OwnerCaller, broker.WorkerCaller, broker.PartyCaller}
	for subject, allowed := range map[string][]string{
		"roster.project.v1.GetProjects.portal":           {reader},
		"roster.party.v1.Anything.http-edge":             {broker.EdgeCaller},
		"roster.source.v1.Anything.project-owner":        {broker.OwnerCaller},
		"roster.project.v1.CloseProject.rosterctl":       {broker.OperatorCaller},
		"roster.project.v1.GetProjects.rosterctl.portal": nil,
		"roster.project.v1.GetProjects.portal.rosterctl": nil,
		"_INBOX_http-edge.abc":                           nil,
		anEvent:                                          {broker.OwnerCaller},
		"roster.notices.v1.waldur":                       {broker.WorkerCaller},

		"$JS.API.STREAM.CREATE.ROSTER_EVENTS":            {broker.OwnerCaller},
		"$JS.API.STREAM.UPDATE.ROSTER_EVENTS":            {broker.OwnerCaller},
		"$JS.API.STREAM.INFO.ROSTER_EVENTS":              {broker.OwnerCaller, reader},
		"$JS.API.CONSUMER.CREATE.ROSTER_EVENTS.c":        {reader},
		"$JS.API.STREAM.CREATE.ROSTER_NOTICES":           {broker.WorkerCaller},
		"$JS.API.STREAM.INFO.ROSTER_NOTICES":             {broker.WorkerCaller},
		"$JS.API.CONSUMER.CREATE.ROSTER_NOTICES.c":       {broker.WorkerCaller},
		"$JS.API.CONSUMER.MSG.NEXT.ROSTER_NOTICES.c":     {broker.WorkerCaller},
		"$JS.ACK.ROSTER_NOTICES.c.ROSTER_EVENTS.1.1.1.0": {broker.WorkerCaller},
		"$JS.API.STREAM.CREATE.OTHER":                    nil,
		"$JS.API.STREAM.DELETE.ROSTER_EVENTS":            nil,
		"$JS.API.STREAM.PURGE.ROSTER_EVENTS":             nil,
		"$JS.API.STREAM.MSG.DELETE.ROSTER_EVENTS":        nil,
		"$JS.API.STREAM.MSG.GET.ROSTER_EVENTS":           nil,
		"$JS.API.STREAM.SNAPSHOT.ROSTER_EVENTS":          nil,
		"$JS.API.DIRECT.GET.ROSTER_NOTICES":              nil,
		"$JS.API.CONSUMER.LIST.ROSTER_EVENTS":            nil,
		"$JS.API.CONSUMER.PAUSE.ROSTER_EVENTS.c":         nil,
		"$JS.API.STREAM.NAMES":                           nil,
		"$JS.API.INFO":                                   nil,
		"$SYS.REQ.SERVER.PING":                           nil,
	} {
		var got []string
		for _, caller := range everyone {
			if !refused(t, b, caller, func(conn *nats.Conn) error { return conn.Publish(subject, nil) }) {
				got = append(got, caller)
			}
		}
		require.ElementsMatch(t, allowed, got, subject)
	}
}

func TestWhoMayListenWhere(t *testing.T) {
	b := testenv.NATS(t, reader)
	everyone := []string{reader, broker.EdgeCaller, broker.OperatorCaller, broker.OwnerCaller, broker.WorkerCaller, broker.PartyCaller}
	for subject, allowed := range map[string][]string{
		"_INBOX_portal.>":     {reader},
		"_INBOX_http-edge.>":  {broker.EdgeCaller},
		"roster.project.v1.>": {broker.OwnerCaller},
		"roster.party.v1.>":   {broker.PartyCaller},
		"roster.source.v1.>":  {broker.WorkerCaller},
		"roster.events.v1.>":  {reader},
		"roster.notices.v1.>": nil,
		"_INBOX.>":            nil,
		"*.*.*":               nil,
		"$JS.>":               nil,
		">":                   nil,
	} {
		var got []string
		for _, caller := range everyone {
			if !refused(t, b, caller, func(conn *nats.Conn) error { _, err := conn.SubscribeSync(subject); return err }) {
				got = append(got, caller)
			}
		}
		require.ElementsMatch(t, allowed, got, subject)
	}
}

func TestAServiceAnswersEachRequestOnce(t *testing.T) {
	b := testenv.NATS(t, reader)
	owner := b.Conn(t, broker.OwnerCaller, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	requests, err := owner.QueueSubscribeSync("roster.project.v1.>", "replicas")
	require.NoError(t, err)
	require.NoError(t, owner.Flush())

	caller := b.Conn(t, reader)
	replies, err := caller.SubscribeSync(caller.NewInbox())
	require.NoError(t, err)
	require.NoError(t, caller.PublishRequest("roster.project.v1.GetProjects.portal", replies.Subject, nil))
	request, err := requests.NextMsg(patience)
	require.NoError(t, err)

	require.NoError(t, request.Respond([]byte("first")))
	reply, err := replies.NextMsg(patience)
	require.NoError(t, err)
	require.Equal(t, "first", string(reply.Data))

	require.NoError(t, request.Respond([]byte("second")))
	require.NoError(t, owner.Flush())
	require.ErrorIs(t, owner.LastError(), nats.ErrPermissionViolation)
}

func jetStream(t *testing.T, b *testenv.Broker, caller string) jetstream.JetStream {
	t.Helper()
	js, err := jetstream.New(b.Conn(t, caller))
	require.NoError(t, err)
	return js
}

func TestStreamsWorkForThoseTheyAreMeantFor(t *testing.T) {
	b := testenv.NATS(t, reader)
	for _, c := range []struct{ stream, prefix, writer, consumer string }{
		{broker.EventStream, broker.EventPrefix, broker.OwnerCaller, reader},
		{broker.NoticeStream, broker.NoticePrefix, broker.WorkerCaller, broker.WorkerCaller},
	} {
		ctx := t.Context()
		writer := jetStream(t, b, c.writer)
		_, err := writer.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: c.stream, Subjects: []string{c.prefix + ".>"}})
		require.NoError(t, err)
		_, err = writer.Publish(ctx, c.prefix+".a.b", []byte("hello"))
		require.NoError(t, err)

		stream, err := jetStream(t, b, c.consumer).Stream(ctx, c.stream)
		require.NoError(t, err)
		durable, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: "mine", FilterSubject: c.prefix + ".>"})
		require.NoError(t, err)
		message, err := durable.Next()
		require.NoError(t, err)
		require.NoError(t, message.DoubleAck(ctx))
		info, err := durable.Info(ctx)
		require.NoError(t, err)
		require.EqualValues(t, 1, info.AckFloor.Stream)
		require.NoError(t, stream.DeleteConsumer(ctx, "mine"))

		ordered, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
		require.NoError(t, err)
		message, err = ordered.Next()
		require.NoError(t, err)
		require.Equal(t, "hello", string(message.Data()))
	}
}

// The broker does not check reply subjects, so a reader can have JetStream's
// answers sent to a subject that it may not publish to. What arrives has no headers
// and no reply subject, which is how services and followers tell it from the real thing.
func TestASteeredJetStreamAnswerIsNeitherARequestNorAnEvent(t *testing.T) {
	b := testenv.NATS(t, reader)
	_, err := jetStream(t, b, broker.OwnerCaller).CreateStream(t.Context(), jetstream.StreamConfig{Name: broker.EventStream, Subjects: []string{broker.EventPrefix + ".>"}})
	require.NoError(t, err)

	for target, listener := range map[string]string{"roster.project.v1.CloseProject.rosterctl": broker.OwnerCaller, anEvent: reader} {
		conn := b.Conn(t, listener)
		heard, err := conn.SubscribeSync(target)
		require.NoError(t, err)
		require.NoError(t, conn.Flush())

		require.NoError(t, b.Conn(t, reader).PublishMsg(&nats.Msg{
			Subject: "$JS.API.STREAM.INFO." + broker.EventStream,
			Reply:   target,
			Header:  nats.Header{jetstream.MsgIDHeader: {"chosen"}},
		}))
		steered, err := heard.NextMsg(patience)
		require.NoError(t, err)
		require.Empty(t, steered.Reply)
		require.Empty(t, steered.Header)
	}
}
