package acquire

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"

	"roster.internal/source-worker/internal/source"
)

var (
	scope, otherScope = source.ID{0xc1}, source.ID{0xc2}
	glacier, baltic   = source.ID{0xa1}, source.ID{0xa2}

	errNoAnswer = errors.New("no answer")
)

func grantOf(name string) source.Grant {
	return source.Grant{
		User:  source.User{ID: source.ID{0xe0, name[0]}, Username: name},
		Terms: source.Terms{Role: source.Role{Name: source.Developer, Supported: true}},
	}
}

func bindingOf(user source.User) source.Binding {
	return source.Binding{Party: uuid.UUID(user.ID), ID: 1, Revision: 1}
}

func rowsOf(names ...string) (rows []Row) {
	for _, name := range names {
		grant := grantOf(name)
		rows = append(rows, Row{grant.User.ID, grant.Terms, bindingOf(grant.User)})
	}
	return rows
}

// world is everything around a running Worker, scripted so that a test can step in before any call. The real
// provider, owner and Party service meet the worker in devstack/mirroring.
type world struct {
	worker *Worker
	stop   func()

	mu sync.Mutex
	// before runs under mu at the start of the nth call of a method, and may fail it.
	before func(method string, n int) error
	// latency is how long each read of a team takes.
	latency time.Duration
	calls   map[string]int

	projects map[source.ID]source.Project
	teams    map[source.ID][]source.Grant
	token    uint64
	// A weak token is shown no members.
	weak bool
	// lockedOut is a scope that the token has lost.
	lockedOut source.ID

	dueReads, dueSurveys []Claim
	lostTokens           []string
	// sent has every result that reached the owner, whether or not its answer got back.
	sent      []Result
	inventory []source.ID
	confirmed map[source.ID][]Row
}

// inWorld runs a test on synctest's clock, with a worker that has started and is idle.
func inWorld(t *testing.T, test func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			before: func(string, int) error { return nil },
			calls:  map[string]int{},
			projects: map[source.ID]source.Project{
				glacier: {ID: glacier, Scope: scope, Name: "Glacier"}, baltic: {ID: baltic, Scope: scope, Name: "Baltic"},
			},
			teams:     map[source.ID][]source.Grant{glacier: {grantOf("alice"), grantOf("bob")}, baltic: {grantOf("alice")}},
			confirmed: map[source.ID][]Row{},
		}
		w.worker = New(Options{
			Provider: w, Owner: w, Parties: w, Scopes: []source.ID{scope}, Reads: 2,
			Clock: clockwork.NewRealClock(), Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
		})
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { w.worker.Run(ctx) })
		w.stop = func() { cancel(); running.Wait() }
		defer w.stop()
		synctest.Wait()
		w.after(0, func() { clear(w.calls) })
		test(t, w)
	})
}

// after makes a change, and lets the worker run for that long.
func (w *world) after(duration time.Duration, change func()) {
	w.mu.Lock()
	change()
	w.mu.Unlock()
	time.Sleep(duration)
	synctest.Wait()
}

func (w *world) scheduleRead() {
	w.dueReads = append(w.dueReads, Claim{Token: uuid.NewString(), Scope: scope, Lease: 10 * time.Second, ProjectID: "glacier", External: glacier})
}

func (w *world) scheduleSurvey() {
	w.dueSurveys = append(w.dueSurveys, Claim{Token: uuid.NewString(), Scope: scope, Lease: 10 * time.Second})
}

// at scripts a change just before the nth call of a method.
func (w *world) at(method string, n int, change func()) {
	earlier := w.before
	w.before = func(called string, count int) error {
		if called == method && count == n {
			change()
		}
		return earlier(called, count)
	}
}

// fail makes every call of the methods fail, and only those.
func (w *world) fail(err error, methods ...string) {
	w.before = func(method string, _ int) error {
		if slices.Contains(methods, method) {
			return err
		}
		return nil
	}
}

func answer[T any](w *world, method string, give func() T) (none T, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls[method]++
	if err := w.before(method, w.calls[method]); err != nil {
		return none, err
	}
	return give(), nil
}

func (w *world) do(method string, act func() error) error {
	result, err := answer(w, method, act)
	return errors.Join(err, result)
}

func (w *world) visibleTeam(id source.ID) []source.Grant {
	if w.weak {
		return nil
	}
	return slices.Clone(w.teams[id])
}

func (w *world) Project(_ context.Context, _ *source.Job, id source.ID) (source.Project, error) {
	return answer(w, "Project", func() source.Project { return w.projects[id] })
}

func (w *world) Team(ctx context.Context, _ *source.Job, id source.ID) ([]source.Grant, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(w.latency):
		return answer(w, "Team", func() []source.Grant { return w.visibleTeam(id) })
	}
}

func (w *world) Projects(context.Context, *source.Job, source.ID) ([]source.Project, error) {
	return answer(w, "Projects", func() []source.Project { return slices.Collect(maps.Values(w.projects)) })
}

func (w *world) Members(_ context.Context, _ *source.Job, _ source.ID, each func(source.User, []source.Holding)) error {
	return w.do("Members", func() error {
		holdings := map[source.User][]source.Holding{}
		for project := range w.teams {
			for _, grant := range w.visibleTeam(project) {
				holdings[grant.User] = append(holdings[grant.User], source.Holding{Project: project, Terms: grant.Terms})
			}
		}
		for user, held := range holdings {
			each(user, held)
		}
		return nil
	})
}

func (w *world) Invitations(context.Context, *source.Job, source.Project, uuid.UUID, time.Time) ([]source.Invitation, error) {
	return answer(w, "Invitations", func() []source.Invitation { return nil })
}

func (w *world) CheckReach(_ context.Context, _ *source.Job, scope source.ID, _ source.Reach) error {
	return w.do("CheckReach", func() error {
		if w.weak || scope == w.lockedOut {
			return source.ErrWeakened
		}
		return nil
	})
}

func (w *world) TokenVersion() uint64 {
	version, _ := answer(w, "TokenVersion", func() uint64 { return w.token })
	return version
}

func (w *world) Resolve(_ context.Context, users []source.User) ([]source.Binding, error) {
	return answer(w, "Resolve", func() (bindings []source.Binding) {
		for _, user := range users {
			bindings = append(bindings, bindingOf(user))
		}
		return bindings
	})
}

func (w *world) Enrol(context.Context, source.ID) error {
	return w.do("Enrol", func() error { return nil })
}

func take(due *[]Claim, limit int) (taken []Claim) {
	limit = min(limit, len(*due))
	taken, *due = (*due)[:limit], (*due)[limit:]
	return taken
}

func (w *world) ClaimReads(_ context.Context, limit int, _ bool) ([]Claim, []source.ID, error) {
	claims, err := answer(w, "ClaimReads", func() []Claim { return take(&w.dueReads, limit) })
	return claims, []source.ID{scope}, err
}

func (w *world) ClaimSurvey(context.Context) (*Claim, bool, error) {
	claims, err := answer(w, "ClaimSurvey", func() []Claim { return take(&w.dueSurveys, 1) })
	if len(claims) == 0 {
		return nil, false, err
	}
	return &claims[0], true, nil
}

func (w *world) ExtendClaims(context.Context, []Claim) ([]string, error) {
	return answer(w, "ExtendClaims", func() []string { return w.lostTokens })
}

func (w *world) RecordRead(_ context.Context, _ Claim, result Result) (string, error) {
	return "changed", w.end("RecordRead", result)
}

func (w *world) FinishSurvey(_ context.Context, _ Claim, result Result, _ uint32) error {
	return w.end("FinishSurvey", result)
}

func (w *world) end(method string, result Result) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent = append(w.sent, result)
	return w.before(method, len(w.sent))
}

func (w *world) RecordInventory(_ context.Context, _ Claim, projects []source.ID) error {
	return w.do("RecordInventory", func() error {
		w.inventory = append(w.inventory, projects...)
		return nil
	})
}

func (w *world) ConfirmSweep(_ context.Context, _ Claim, observations []Observation) error {
	return w.do("ConfirmSweep", func() error {
		for _, observation := range observations {
			w.confirmed[observation.ID] = observation.Rows
		}
		return nil
	})
}
