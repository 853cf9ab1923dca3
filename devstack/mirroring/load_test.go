//go:build long

package mirroring_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/eventsv1"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

// freshness follows every Project's evidence. A renewal counts from when its event arrives, which is after its commit.
type freshness struct {
	mu         sync.Mutex
	validUntil map[string]time.Time
	// margin is the least time that any evidence had left when it was renewed.
	margin   time.Duration
	notReady int
}

func (f *freshness) hear(event *eventsv1.ProjectAuthorityChanged) {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := event.GetEnvelope().GetProjectId()
	if until, known := f.validUntil[id]; known {
		f.margin = min(f.margin, time.Until(until))
	}
	if event.GetAuthority().GetStatus() != "ready" {
		f.notReady++
	}
	f.validUntil[id] = event.GetAuthority().GetEvidence().GetValidUntil().AsTime()
}

func (f *freshness) report() (projects, notReady int, margin time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	margin = f.margin
	for _, until := range f.validUntil {
		margin = min(margin, time.Until(until))
	}
	return len(f.validUntil), f.notReady, margin
}

// busiest gives the most requests that any stretch as long as window saw, over three such stretches.
func (s *suite) busiest(window time.Duration) (most int) {
	type sample struct {
		at    time.Time
		total int
	}
	var samples []sample
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for began := time.Now(); time.Since(began) < 3*window; <-ticker.C {
		total, _ := s.requests()
		for samples = append(samples, sample{time.Now(), total}); time.Since(samples[0].at) > window; {
			samples = samples[1:]
		}
		most = max(most, total-samples[0].total)
	}
	return most
}

func TestProviderLoadStaysLowAndNothingGoesStale(t *testing.T) {
	const budget, projects = 10 * time.Second, 1000
	for _, test := range []struct {
		users int
		delay time.Duration
	}{{4000, 0}, {10_000, 0}, {10_000, 50 * time.Millisecond}} {
		t.Run(fmt.Sprintf("%d users, %s delay", test.users, test.delay), func(t *testing.T) {
			s := own(t, map[string]string{"OWNER_FRESHNESS_BUDGET": budget.String()})
			fresh := &freshness{validUntil: map[string]time.Time{}, margin: budget}
			_, err := s.reader.Conn().Subscribe(broker.EventPrefix+".ProjectAuthorityChanged.*", func(message *nats.Msg) {
				var event eventsv1.ProjectAuthorityChanged
				assert.NoError(t, proto.Unmarshal(message.Data, &event))
				fresh.hear(&event)
			})
			require.NoError(t, err)
			require.NoError(t, s.reader.Conn().Flush())

			if test.delay > 0 {
				s.fault(stub.Fields{"kind": "delay", "delay": test.delay.String()})
			}
			s.post("seed", stub.Seed{Projects: projects, Members: 10, Managers: 1, Users: test.users})
			began := time.Now()
			s.survey(stack.DemoCustomer)
			require.Eventually(t, func() bool { imported, _, _ := fresh.report(); return imported == projects }, 3*time.Minute, 50*time.Millisecond)
			importTime := time.Since(began)
			importRequests, _ := s.requests()

			most := s.busiest(budget)
			_, notReady, margin := fresh.report()
			t.Logf("import: %.1f s, %d requests; then at most %d requests in any budget; least evidence left: %.1f s",
				importTime.Seconds(), importRequests, most, margin.Seconds())
			require.LessOrEqual(t, most, 200)
			require.Positive(t, margin, "a Project went stale")
			require.Zero(t, notReady)
		})
	}
}
