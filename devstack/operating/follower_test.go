package operating_test

import (
	"bytes"
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/follower"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stacktest"
	"roster.internal/devstack/stub"
)

// following is a follower whose clock and whose line to the broker the test controls.
type following struct {
	*follower.Follower
	suite  *suite
	client *broker.Client
	// cut refuses connections. deaf loses events in silence, and lost counts them.
	cut, deaf atomic.Bool
	lost      atomic.Int64
	ahead     atomic.Int64
}

func (s *suite) follow(t *testing.T) *following {
	t.Helper()
	f := &following{suite: s}
	var err error
	f.client, err = broker.Connect(s.NATSURL, stack.DemoCaller, s.Passwords[stack.DemoCaller],
		nats.SetCustomDialer(f), nats.ReconnectWait(20*time.Millisecond))
	require.NoError(t, err)
	f.Follower = follower.New(f.client, follower.Options{Now: func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) }})
	ended := make(chan error)
	go func() { ended <- f.Run(t.Context()) }()
	t.Cleanup(func() {
		assert.NoError(t, <-ended)
		f.client.Close()
	})
	return f
}

func (f *following) Dial(network, address string) (net.Conn, error) {
	if f.cut.Load() {
		return nil, errors.New("the line is cut")
	}
	conn, err := net.Dial(network, address)
	return line{conn, f}, err
}

type line struct {
	net.Conn
	*following
}

// Read loses an event by giving it a name that no follower knows.
func (l line) Read(buffer []byte) (int, error) {
	n, err := l.Conn.Read(buffer)
	if known := []byte(broker.EventPrefix + ".Project"); l.deaf.Load() {
		l.lost.Add(int64(bytes.Count(buffer[:n], known)))
		copy(buffer, bytes.ReplaceAll(buffer[:n], known, []byte(broker.EventPrefix+".Unheard")))
	}
	return n, err
}

func (f *following) awaitEqualToOwner(t *testing.T) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		directory, err := projectv1.GetProjects.Call(t.Context(), f.suite.reader, &projectv1.GetProjectsRequest{Limit: 1000})
		require.NoError(c, err)
		ids, err := f.IDs()
		require.NoError(c, err)
		require.Len(c, ids, len(directory.GetItems()))
		for _, item := range directory.GetItems() {
			want, err := projectv1.GetProjectIntegrationSnapshot.Call(t.Context(), f.suite.reader,
				&projectv1.GetProjectIntegrationSnapshotRequest{ProjectId: item.GetProjectId()})
			require.NoError(c, err)
			got, err := f.Get(item.GetProjectId())
			require.NoError(c, err)
			require.JSONEq(c, protojson.Format(want.GetProject()), protojson.Format(got.View))
			require.JSONEq(c, protojson.Format(want.GetAuthority()), protojson.Format(got.Authority))
			require.Equal(c, want.GetAuthority().GetStatus() != "ready", got.Stale)
		}
	})
}

func (f *following) get(t *testing.T, p project) follower.Project {
	t.Helper()
	got, err := f.Get(p.id)
	require.NoError(t, err)
	return got
}

func (s *suite) awaitEmptyOutbox(t *testing.T) {
	t.Helper()
	operator := s.connect(t, broker.OperatorCaller)
	eventually(t, func(c *assert.CollectT) {
		status, err := projectv1.GetStatus.Call(t.Context(), operator, &projectv1.GetStatusRequest{})
		require.NoError(c, err)
		require.Zero(c, status.GetOutboxSize())
	})
}

func TestAFollowerEndsEqualToTheOwner(t *testing.T) {
	s := startSuite(t, nil)
	s.change(t, s.glacier().path("revoke"), stub.Fields{"username": "carol"})
	s.awaitVerdict(t, s.glacier(), "carol", "not_a_member")

	t.Run("when it starts late, and while the owner is down", func(t *testing.T) {
		s.Process(stack.Owner).Stop()
		f := s.follow(t)
		_, err := f.IDs()
		require.Equal(t, broker.Unavailable, broker.CodeOf(err))
		require.NoError(t, s.Process(stack.Owner).Start(t.Context()))
		f.awaitEqualToOwner(t)
		require.Len(t, f.get(t, s.glacier()).View.GetMembers(), 2)

		added := s.addProject(t, "Heard of by its events")
		f.awaitEqualToOwner(t)
		require.Len(t, f.get(t, added).View.GetMembers(), 1)
	})

	t.Run("when it misses events", func(t *testing.T) {
		p, f := s.addProject(t, "Before the gap"), s.follow(t)
		f.awaitEqualToOwner(t)
		f.deaf.Store(true)
		s.change(t, p.path("grant"), stub.Fields{"username": "bob"})
		s.awaitVerdict(t, p, "bob", "granted")
		s.awaitEmptyOutbox(t)
		require.NoError(t, f.client.Conn().Flush())
		require.Positive(t, f.lost.Load())
		f.deaf.Store(false)

		// A notice of no change: its events carry no view.
		s.change(t, p.path("rename?webhook=rolled_back"), stub.Fields{"name": "Never"})
		f.awaitEqualToOwner(t)
		require.Len(t, f.get(t, p).View.GetMembers(), 2)
	})

	t.Run("when it misses a Project's last event while it is disconnected", func(t *testing.T) {
		p, f := s.addProject(t, "To be closed"), s.follow(t)
		f.awaitEqualToOwner(t)
		f.cut.Store(true)
		require.NoError(t, f.client.Conn().ForceReconnect())
		s.ctl(t, "project", "close", "--yes", p.id)
		s.awaitEmptyOutbox(t)
		require.Equal(t, "active", f.get(t, p).View.GetLifecycle())

		f.cut.Store(false)
		f.awaitEqualToOwner(t)
		require.Equal(t, "closed", f.get(t, p).View.GetLifecycle())
	})

	t.Run("when it gets every event again", func(t *testing.T) {
		f := s.follow(t)
		f.awaitEqualToOwner(t)
		require.Greater(t, s.replayEvents(t), 20)
		s.addProject(t, "Heard of after the duplicates")
		f.awaitEqualToOwner(t)
	})

	t.Run("and goes stale by itself", func(t *testing.T) {
		f := s.follow(t)
		eventually(t, func(c *assert.CollectT) {
			got, err := f.Get(s.DemoProject)
			require.NoError(c, err)
			require.False(c, got.Stale)
		})
		f.ahead.Store(int64(2 * time.Minute))
		require.True(t, f.get(t, s.glacier()).Stale)
		require.Equal(t, "expired", f.get(t, s.glacier()).Authority.GetStatus())
	})

	t.Run("or says which right it lacks", func(t *testing.T) {
		err := follower.New(s.connect(t, broker.EdgeCaller), follower.Options{}).Run(t.Context())
		require.EqualError(t, err, "forbidden: this broker user is not an event reader")
	})

	t.Run("and the example shows it", func(t *testing.T) { runExample(t, s) })
}

// replayEvents publishes all that the stream holds once more, as the owner, and counts it.
func (s *suite) replayEvents(t *testing.T) (count int) {
	js, err := jetstream.New(s.reader.Conn())
	require.NoError(t, err)
	consumer, err := js.CreateConsumer(t.Context(), broker.EventStream, jetstream.ConsumerConfig{AckPolicy: jetstream.AckNonePolicy})
	require.NoError(t, err)
	events, err := consumer.Fetch(int(consumer.CachedInfo().NumPending))
	require.NoError(t, err)
	owner := s.connect(t, broker.OwnerCaller).Conn()
	for event := range events.Messages() {
		require.NoError(t, owner.PublishMsg(&nats.Msg{Subject: event.Subject(), Header: event.Headers(), Data: event.Data()}))
		count++
	}
	require.NoError(t, owner.Flush())
	return count
}

func runExample(t *testing.T, s *suite) {
	program := filepath.Join(t.TempDir(), "follow")
	built, err := exec.Command("go", "build", "-C", stacktest.Checkout(), "-o", program, "./contracts/examples/follow").CombinedOutput()
	require.NoError(t, err, "%s", built)

	example := background(t, "sh", "-c", `set -a; . "$0"; exec "$1"`, s.EnvFile(), program)
	example.awaitOutput(t, s.Parties["alice"]+" project-administrator, project.access.manage: yes")
	example.awaitOutput(t, s.Parties["bob"]+" developer, project.access.manage: no (role_lacks_capability)")
	s.change(t, s.glacier().path("rename"), stub.Fields{"name": "Ice sheets"})
	example.awaitOutput(t, `"Ice sheets" is active at revision 3`)
	example.interrupt(t)
}
