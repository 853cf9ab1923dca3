package owner_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

// This file plays the worker in the model test. Other steps come between a read and its record.

type openRead struct {
	modelClaim
	claim   *projectv1.Claim
	project *modelProject
	seen    modelMaterial
}

type openSweep struct {
	modelClaim
	claim *projectv1.Claim
	seen  map[*modelProject]modelMaterial
}

// look reads the provider and resolves the bindings.
func (w *world) look(p *modelProject) modelMaterial {
	seen := *w.provider[p]
	seen.rows = maps.Clone(seen.rows)
	for seat, row := range seen.rows {
		if row.binding = w.m.bindings[seat.user]; row.binding.party == nobody {
			row.binding.revision = 0
		}
		seen.rows[seat] = row
	}
	return seen
}

func (w *world) report(p *modelProject, seen modelMaterial, claim modelClaim) *projectv1.Observation {
	observation := &projectv1.Observation{
		ExternalId: p.externalID, Scope: seen.scope, Name: seen.name, Removed: seen.removed, ObservedAt: timestamppb.New(claim.claimedAt),
	}
	for seat, row := range seen.rows {
		grant := &projectv1.ObservedGrant{UserId: fmt.Sprint("user-", seat.user), Role: seat.role}
		if seat.role == "" {
			grant.UnsupportedRole = "PROJECT.GUEST"
		}
		if row.binding.party != nobody {
			grant.PartyId, grant.BindingId, grant.BindingRevision = w.m.parties[row.binding.party].id, uint64(seat.user+1), row.binding.revision
		}
		if !row.expiry.IsZero() {
			until(grant, row.expiry)
		}
		observation.Grants = append(observation.Grants, grant)
	}
	return observation
}

func (w *world) notify(t *rapid.T, p *modelProject) {
	notice := noticeOf(p.externalID, w.provider[p].scope)
	notice.Delivery.Instance = w.instance
	want := w.m.notice(p, w.provider[p].scope)
	w.send(t, func(t *rapid.T) {
		require.Equal(t, want, must(t, w.worker, projectv1.RecordNotice, notice).GetReceipt().GetOutcome())
	})
}

func (w *world) send(t *rapid.T, request func(*rapid.T)) {
	request(t)
	w.sent = append(w.sent, request)
}

// sendAgain is a lost answer or a redelivery, and so changes nothing in the model.
func (w *world) sendAgain(t *rapid.T) {
	w.sent[len(w.sent)-1-rapid.IntRange(0, len(w.sent)-1).Draw(t, "requests ago")](t)
}

func (w *world) beginReads(t *rapid.T) {
	w.advance(readSpacing)
	claims := must(t, w.worker, projectv1.ClaimReads, &projectv1.ClaimReadsRequest{Provider: home.Provider, Instance: w.instance, Limit: 64}).Claims
	slices.SortFunc(claims, func(a, b *projectv1.Claim) int { return cmp.Compare(a.ExternalId, b.ExternalId) })
	for _, claim := range claims {
		p := w.m.projects[slices.IndexFunc(w.m.projects, func(p *modelProject) bool { return p.externalID == claim.ExternalId })]
		require.False(t, w.m.now.Before(p.leasedUntil), "%s is claimed twice", p.externalID)
		require.True(t, p.revision == 0 || p.id == claim.ProjectId, "%s has another id", p.externalID)
		p.id = claim.ProjectId
		w.reads = append(w.reads, openRead{w.m.claim(p), claim, p, w.look(p)})
	}
}

func (w *world) endRead(t *rapid.T) {
	if len(w.reads) == 0 {
		w.beginReads(t)
	}
	if len(w.reads) > 0 {
		w.recordRead(t, rapid.IntRange(0, len(w.reads)-1).Draw(t, "read"), rapid.Bool().Draw(t, "fails"))
	}
}

// readWhatIsDue records the newest reads first, so that superseded ones come late.
func (w *world) readWhatIsDue(t *rapid.T) {
	for w.beginReads(t); len(w.reads) > 0; {
		w.recordRead(t, len(w.reads)-1, false)
	}
}

func (w *world) recordRead(t *rapid.T, i int, fails bool) {
	read := w.reads[i]
	w.reads = slices.Delete(w.reads, i, i+1)
	request, seen := observed(read.claim, w.report(read.project, read.seen, read.modelClaim)), &read.seen
	if fails {
		request, seen = failed(read.claim), nil
	}

	if !w.m.record(read.project, read.modelClaim, seen) {
		_, err := projectv1.RecordRead.Call(t.Context(), w.worker, request)
		require.Equal(t, broker.Conflict, broker.CodeOf(err), "a lost claim on %s", read.project.externalID)
		w.seen["lost claim"]++
		return
	}
	if fails {
		w.seen["failed read"]++
	}
	revision, receiptEnds := read.project.revision, w.m.now.Add(5*budget)
	w.send(t, func(t *rapid.T) {
		if w.m.now.Before(receiptEnds) {
			require.Equal(t, revision, must(t, w.worker, projectv1.RecordRead, request).Revision)
		}
	})
}

// beginSweep surveys the home scope, as a worker does when it starts.
func (w *world) beginSweep(t *rapid.T) {
	if w.sweep != nil || !w.m.enrolled(home.Scope) {
		return
	}
	must(t, w.worker, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: w.source(home.Scope), AtStart: true})
	var claim *projectv1.Claim
	for claim.GetSource().GetScope() != home.Scope {
		claim = must(t, w.worker, projectv1.ClaimSurvey, &projectv1.ClaimSurveyRequest{Provider: home.Provider, Instance: w.instance}).Claim
		require.NotNil(t, claim, "no survey is due")
	}

	w.sweep = &openSweep{modelClaim{w.m.next(), w.m.now}, claim, map[*modelProject]modelMaterial{}}
	inventory := &projectv1.RecordInventoryRequest{Claim: claim}
	for _, p := range w.m.projects {
		if seen := w.look(p); seen.scope == home.Scope && !seen.removed {
			w.sweep.seen[p], inventory.ExternalIds = seen, append(inventory.ExternalIds, p.externalID)
			w.m.reserve(p, home.Scope)
		}
	}
	must(t, w.worker, projectv1.RecordInventory, inventory)
}

func (w *world) endSweep(t *rapid.T) {
	if w.beginSweep(t); w.sweep == nil {
		return
	}
	sweep := w.sweep
	w.sweep = nil
	request := &projectv1.ConfirmSweepRequest{Claim: sweep.claim}
	for p, seen := range sweep.seen {
		request.Observations = append(request.Observations, w.report(p, seen, sweep.modelClaim))
	}
	response, err := projectv1.ConfirmSweep.Call(t.Context(), w.worker, request)
	if w.m.sources[home.Scope].since > sweep.order || !w.m.now.Before(sweep.claimedAt.Add(lease)) {
		require.Equal(t, broker.Conflict, broker.CodeOf(err), "a lost sweep")
		return
	}
	require.NoError(t, err)

	confirmed := 0
	for p, seen := range sweep.seen {
		if w.m.confirm(p, sweep.modelClaim, seen) {
			confirmed++
		}
	}
	require.EqualValues(t, confirmed, response.Confirmed)
	w.seen["confirmed"] += confirmed
	w.seen["not confirmed"] += len(sweep.seen) - confirmed
	must(t, w.worker, projectv1.FinishSurvey, &projectv1.FinishSurveyRequest{Claim: sweep.claim})
}

// raceSweep puts a notice of no change just before a sweep or inside it, which chance alone seldom does.
func (w *world) raceSweep(t *rapid.T) {
	if rapid.Bool().Draw(t, "the sweep begins first") {
		w.beginSweep(t)
	}
	w.announce(t, w.anyProject(t))
	w.endSweep(t)
}
