package owner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/eventsv1"
)

// events gives the stream's first n events, and requires that there are no more.
func (f *fixture) events(n int) []eventsv1.Event {
	f.Helper()
	f.await(func() bool { return f.count("outbox") == 0 })
	js, err := jetstream.New(f.reader.Conn())
	require.NoError(f, err)
	consumer, err := js.CreateConsumer(f.Context(), broker.EventStream, jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy})
	require.NoError(f, err)
	require.EqualValues(f, n, consumer.CachedInfo().NumPending)
	messages, err := consumer.Fetch(n)
	require.NoError(f, err)

	var events []eventsv1.Event
	for message := range messages.Messages() {
		event := map[string]eventsv1.Event{
			"ProjectChanged":          &eventsv1.ProjectChanged{},
			"ProjectAccessChanged":    &eventsv1.ProjectAccessChanged{},
			"ProjectAuthorityChanged": &eventsv1.ProjectAuthorityChanged{},
		}[strings.Split(message.Subject(), ".")[3]]
		require.NoError(f, proto.Unmarshal(message.Data(), event))
		require.Equal(f, eventsv1.Subject(event), message.Subject())
		require.Equal(f, event.GetEnvelope().EventId, message.Headers().Get(jetstream.MsgIDHeader))
		events = append(events, event)
	}
	require.Len(f, events, n)
	return events
}

func TestEachStepOfAuthorityHasExactlyItsEvents(t *testing.T) {
	f := newFixture(t)
	f.startOwner()
	staying, leaving := f.parties.add("staying"), f.parties.add("leaving")
	id := f.setTeam("p", staying.as(administrator), leaving.as(developer))
	f.setTeam("p", staying.as(administrator), leaving.as(developer))
	f.notice("p")
	f.commit(failed(f.claim("p")))
	f.clock.Advance(lease)
	f.read("p", staying.as(administrator))
	f.setWithdrawn(id, true)
	f.close(id)

	want := []string{
		"1 material r1 active with 2", "1 access of 2", "1 first_acquisition ready",
		"2 notice_accepted pending",
		"3 read_succeeded ready",
		"4 notice_accepted pending",
		"5 read_failed failed",
		"6 material r2 active with 1", "6 access of 1", "6 read_succeeded ready",
		"7 access of 1", "7 operator ready",
		"8 material r3 closed with 1", "8 operator expired",
	}
	events := f.events(len(want))
	var got []string
	for _, event := range events {
		step := event.GetEnvelope().AuthorityRevision
		switch event := event.(type) {
		case *eventsv1.ProjectChanged:
			got = append(got, fmt.Sprintf("%d material r%d %s with %d", step, event.Project.Revision, event.Project.Lifecycle, len(event.Project.Members)))
		case *eventsv1.ProjectAccessChanged:
			got = append(got, fmt.Sprintf("%d access of %d", step, len(event.PartyIds)))
		case *eventsv1.ProjectAuthorityChanged:
			got = append(got, fmt.Sprintf("%d %s %s", step, event.Cause, event.Authority.Status))
		}
	}
	require.Equal(t, want, got)
	require.Equal(t, []string{leaving.partyID}, events[8].(*eventsv1.ProjectAccessChanged).PartyIds)
	require.True(t, proto.Equal(f.snapshot(id).Authority, events[13].(*eventsv1.ProjectAuthorityChanged).Authority))
}

func TestIntentsPublishedTwiceAreStoredOnce(t *testing.T) {
	f := newFixture(t)
	// As if the owner had died between publishing and deleting.
	f.exec(`CREATE TABLE published (LIKE outbox);
		CREATE RULE keep AS ON DELETE TO outbox DO ALSO INSERT INTO published VALUES (OLD.*)`)
	f.setTeam("p", f.parties.add("member").as(developer))
	f.events(3)
	require.Equal(t, 3, f.count("published"))
	f.exec(`INSERT INTO outbox OVERRIDING SYSTEM VALUE SELECT * FROM published`)
	f.events(3)
}
