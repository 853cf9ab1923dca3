package owner_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
	"roster.internal/shared/seeded"
)

// Every step asks the real owner some forty questions. make model runs far more of them.
func init() { seeded.Default("rapid.checks", "18") }

const (
	modelProjects, modelParties, modelUsers = 3, 3, 4
	foreign                                 = "foreign"
)

func TestEveryAnswerAgreesWithTheModel(t *testing.T) {
	f := newFixtureWithoutOwner(t)
	shared := &campaign{fixture: f, owner: f.startOwner(), seen: map[string]int{}}
	// The first bytes of an id spread its routine reads. Were they random, a seed would not repeat a run.
	f.exec(`ALTER TABLE projects ALTER id SET DEFAULT overlay(gen_random_uuid()::text PLACING '8000' FROM 1)::uuid`)

	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, shared)
		t.Repeat(map[string]func(*rapid.T){
			"":                  w.compare,
			"change a team":     w.changeTeam,
			"change a Project":  w.changeProject,
			"change a Party":    w.changeParty,
			"change a binding":  w.changeBinding,
			"notify":            func(t *rapid.T) { w.notify(t, w.anyProject(t)) },
			"begin reads":       w.beginReads,
			"end a read":        w.endRead,
			"read what is due":  w.readWhatIsDue,
			"begin a sweep":     w.beginSweep,
			"end a sweep":       w.endSweep,
			"race a sweep":      w.raceSweep,
			"send again":        w.sendAgain,
			"command a Project": w.commandProject,
			"command a source":  w.commandSource,
			"lose a service":    w.loseService,
			"wait":              w.wait,
		})
		w.recover(t)
	})

	t.Log("answers and outcomes:", shared.seen)
	for _, kind := range []string{
		"granted", "not_a_member", "role_lacks_capability", "role_unsupported", "grant_expired", "binding_changed", "party_ineligible",
		"project_removed", "project_closed", "project_withdrawn", "stale_authority", "unauthenticated", "unavailable", "not_found",
		"lost claim", "failed read", "confirmed", "not confirmed", "restart",
	} {
		require.Positive(t, shared.seen[kind], "no run came upon %q, so the test says nothing of it", kind)
	}
}

// campaign is what all runs share.
type campaign struct {
	*fixture
	owner *replica
	seen  map[string]int
}

// world is one run: a provider instance of its own, and the model of what the owner has been told about it.
type world struct {
	*campaign
	m        *model
	instance string
	// provider is what the provider has now. Its rows hold no bindings.
	provider map[*modelProject]*modelMaterial
	reads    []openRead
	sweep    *openSweep
	// sent repeats the notices and reads that were recorded.
	sent []func(*rapid.T)
}

func newWorld(t *rapid.T, shared *campaign) *world {
	w := &world{
		campaign: shared, instance: uuid.NewString(), provider: map[*modelProject]*modelMaterial{},
		m: &model{now: shared.clock.Now(), sources: map[string]*modelSource{}},
	}
	for range modelParties {
		w.m.parties = append(w.m.parties, &modelParty{id: uuid.NewString(), authVersion: 1, eligible: true})
	}
	for user := range modelUsers {
		w.m.bindings = append(w.m.bindings, modelBinding{party: user % modelParties, revision: 1})
	}
	w.publishParties()
	for _, scope := range []string{home.Scope, annex.Scope} {
		w.m.sources[scope] = &modelSource{}
		w.enrolScope(t, scope)
	}
	for i := range modelProjects {
		p := &modelProject{externalID: fmt.Sprint("project-", i), id: uuid.NewString()}
		w.m.projects = append(w.m.projects, p)
		w.provider[p] = &modelMaterial{name: p.externalID, scope: home.Scope, rows: map[seat]modelRow{}}
		for range modelUsers {
			w.grant(t, p)
		}
		// The last one is left for a later notice or inventory to find.
		if i < modelProjects-1 {
			w.notify(t, p)
		}
	}
	w.readWhatIsDue(t)
	return w
}

func must[Req, Resp any](t *rapid.T, client *broker.Client, op broker.Operation[Req, Resp], request *Req) *Resp {
	t.Helper()
	response, err := op.Call(t.Context(), client, request)
	require.NoError(t, err, op.Name)
	return response
}

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func (w *world) anyProject(t *rapid.T) *modelProject {
	return w.m.projects[rapid.IntRange(0, modelProjects-1).Draw(t, "project")]
}

func (w *world) source(scope string) *projectv1.Source {
	return &projectv1.Source{Provider: home.Provider, Instance: w.instance, Scope: scope}
}

func (w *world) grant(t *rapid.T, p *modelProject) {
	var row modelRow
	if life := oneOf(t, "life", 0, 0, 3*time.Second, budget/2, 2*budget); life > 0 {
		row.expiry = w.m.now.Add(life)
	}
	user := rapid.IntRange(0, modelUsers-1).Draw(t, "user")
	w.provider[p].rows[seat{user, oneOf(t, "role", developer, administrator, developer, "")}] = row
}

func (w *world) changeTeam(t *rapid.T) {
	p := w.anyProject(t)
	if rapid.Bool().Draw(t, "grant") {
		w.grant(t, p)
	} else {
		user := rapid.IntRange(0, modelUsers-1).Draw(t, "user")
		maps.DeleteFunc(w.provider[p].rows, func(seat seat, _ modelRow) bool { return seat.user == user })
	}
	w.announce(t, p)
}

func (w *world) changeProject(t *rapid.T) {
	p := w.anyProject(t)
	switch change := oneOf(t, "change", "remove or recover", annex.Scope, home.Scope, "rename", foreign); change {
	case "rename":
		w.provider[p].name += "+"
	case "remove or recover":
		w.provider[p].removed = !w.provider[p].removed
	default:
		w.provider[p].scope = change
	}
	w.announce(t, p)
}

func (w *world) announce(t *rapid.T, p *modelProject) {
	switch oneOf(t, "webhook", "read at once", "delivered", "read fails", "lost") {
	case "read at once":
		w.notify(t, p)
		w.readWhatIsDue(t)
	case "read fails":
		w.notify(t, p)
		if w.beginReads(t); len(w.reads) > 0 {
			w.recordRead(t, len(w.reads)-1, true)
		}
	case "delivered":
		w.notify(t, p)
	}
}

func (w *world) changeParty(t *rapid.T) {
	party := w.m.parties[rapid.IntRange(0, modelParties-1).Draw(t, "party")]
	party.authVersion++
	party.eligible = !party.eligible || rapid.Bool().Draw(t, "only ends sessions")
	w.publishParties()
}

func (w *world) changeBinding(t *rapid.T) {
	binding := &w.m.bindings[rapid.IntRange(0, modelUsers-1).Draw(t, "user")]
	binding.party = rapid.IntRange(nobody, modelParties-1).Draw(t, "party")
	binding.revision++
	w.publishParties()
}

// publishParties tells the Party service. Its feed stays silent, as if it lagged: answers must not depend on it.
func (w *world) publishParties() {
	w.parties.locked(func() {
		w.parties.down = w.m.partyDown
		for i, party := range w.m.parties {
			published := &partyv1.Party{PartyId: party.id, Revision: party.authVersion, AuthVersion: party.authVersion, Eligible: party.eligible}
			for user, binding := range w.m.bindings {
				if binding.party == i {
					published.Bindings = append(published.Bindings, &partyv1.Binding{BindingId: uint64(user + 1), Revision: binding.revision})
				}
			}
			w.parties.parties[party.id] = published
		}
	})
}

func (w *world) commandProject(t *rapid.T) {
	p := w.anyProject(t)
	if p.revision == 0 || p.closed {
		return
	}
	switch command := oneOf(t, "command", "close", "withdraw", "probe"); {
	case p.withdrawn || command == "withdraw":
		w.withdraw(t, p, !p.withdrawn)
	case command == "close" && p == w.m.projects[0]: // Were all to close, the rest of the run would be idle.
		must(t, w.operator, projectv1.CloseProject, &projectv1.CloseProjectRequest{ProjectId: p.id})
		w.m.close(p)
	case w.m.enrolled(p.material.scope):
		must(t, w.operator, projectv1.ProbeProject, &projectv1.ProbeProjectRequest{
			ProjectId: p.id, ExpectedGeneration: w.m.sources[p.material.scope].generation, ReceiptId: uuid.NewString(),
		})
	}
}

func (w *world) withdraw(t *rapid.T, p *modelProject, withdrawn bool) {
	must(t, w.operator, projectv1.SetProjectWithdrawn, &projectv1.SetProjectWithdrawnRequest{ProjectId: p.id, Withdrawn: withdrawn})
	w.m.setWithdrawn(p, withdrawn)
}

func (w *world) commandSource(t *rapid.T) {
	scope := oneOf(t, "scope", annex.Scope, home.Scope)
	if w.m.enrolled(scope) && rapid.Bool().Draw(t, "withdraw") {
		must(t, w.operator, projectv1.WithdrawSource, &projectv1.WithdrawSourceRequest{Source: w.source(scope)})
		w.m.amend(scope, true)
		w.compare(t)
		if rapid.Bool().Draw(t, "stays withdrawn") {
			return
		}
	}
	w.enrolScope(t, scope)
}

// enrolScope uses a new label, so that it always begins a generation.
func (w *world) enrolScope(t *rapid.T, scope string) {
	must(t, w.operator, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: w.source(scope), Label: uuid.NewString()})
	w.m.amend(scope, false)
}

func (w *world) loseService(t *rapid.T) {
	if rapid.Bool().Draw(t, "the owner") {
		w.owner.stop()
		w.owner = w.startOwner()
		w.seen["restart"]++
		return
	}
	w.m.partyDown = true
	w.publishParties()
	defer func() { w.m.partyDown = false; w.publishParties() }()
	w.compare(t)
}

// wait favours the moments at which something runs out, and the last ones before.
func (w *world) wait(t *rapid.T) {
	spans := []time.Duration{3 * time.Second, lease, budget / 2}
	for _, p := range w.m.projects {
		if left := p.validUntil.Sub(w.m.now); left > time.Microsecond {
			spans = slices.Insert(spans, 1, left, left-time.Microsecond)
		}
	}
	w.advance(oneOf(t, "span", spans...))
}

func (w *world) advance(span time.Duration) {
	w.clock.Advance(span)
	w.m.now = w.clock.Now()
}

// recover ends every trouble, and requires that the owner's own schedule then makes each Project fresh.
func (w *world) recover(t *rapid.T) {
	w.enrolScope(t, home.Scope)
	w.enrolScope(t, annex.Scope)
	for _, p := range w.m.projects {
		if w.provider[p].scope == foreign {
			w.provider[p].scope = home.Scope
		}
		if p.withdrawn {
			w.withdraw(t, p, false)
		}
	}
	w.advance(5 * time.Minute)
	w.readWhatIsDue(t)
	for _, p := range w.m.projects {
		require.True(t, !w.m.live(p) || w.m.fresh(p), "%s was not read again", p.externalID)
	}
	w.compare(t)
}
