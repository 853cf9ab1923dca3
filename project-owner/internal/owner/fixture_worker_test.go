package owner_test

import (
	"crypto/sha256"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/projectv1"
)

// readSpacing is the least time between two reads of one Project.
const readSpacing = 200 * time.Millisecond

func delivery(identity, body string) *projectv1.Delivery {
	fingerprint := sha256.Sum256([]byte(body))
	return &projectv1.Delivery{Provider: home.Provider, Instance: home.Instance, Identity: identity, Fingerprint: fingerprint[:]}
}

func noticeOf(externalID, scope string) *projectv1.RecordNoticeRequest {
	return &projectv1.RecordNoticeRequest{
		Delivery: delivery(uuid.NewString(), externalID),
		Subject: &projectv1.RecordNoticeRequest_Project{Project: &projectv1.NoticedProject{
			ExternalId: externalID, Answer: &projectv1.NoticedProject_Scope{Scope: scope},
		}},
	}
}

func (f *fixture) deliver(notice *projectv1.RecordNoticeRequest) string {
	f.Helper()
	return call(f, f.worker, projectv1.RecordNotice, notice).Receipt.Outcome
}

func (f *fixture) notice(externalID string) {
	f.Helper()
	require.Equal(f, "accepted", f.deliver(noticeOf(externalID, home.Scope)))
}

func (f *fixture) claimAll() []*projectv1.Claim {
	f.Helper()
	return call(f, f.worker, projectv1.ClaimReads, &projectv1.ClaimReadsRequest{Provider: home.Provider, Instance: home.Instance, Limit: 64}).Claims
}

// claim lets the least time pass, claims the Project, and hands back any other that is due.
func (f *fixture) claim(externalID string) (wanted *projectv1.Claim) {
	f.Helper()
	f.clock.Advance(readSpacing)
	for _, claim := range f.claimAll() {
		if claim.ExternalId == externalID {
			wanted = claim
		} else {
			f.commit(&projectv1.RecordReadRequest{Claim: claim, Result: &projectv1.RecordReadRequest_Released{Released: true}})
		}
	}
	require.NotNil(f, wanted, "%s is not due", externalID)
	return wanted
}

func (f *fixture) observation(externalID string, grants ...*projectv1.ObservedGrant) *projectv1.Observation {
	return &projectv1.Observation{
		ExternalId: externalID, Scope: home.Scope, Name: "Project " + externalID, Grants: grants, ObservedAt: timestamppb.New(f.clock.Now()),
	}
}

func observed(claim *projectv1.Claim, observation *projectv1.Observation) *projectv1.RecordReadRequest {
	return &projectv1.RecordReadRequest{Claim: claim, Result: &projectv1.RecordReadRequest_Observation{Observation: observation}}
}

func failed(claim *projectv1.Claim) *projectv1.RecordReadRequest {
	return &projectv1.RecordReadRequest{Claim: claim, Result: &projectv1.RecordReadRequest_Failure{Failure: "source_error"}}
}

func (f *fixture) commit(request *projectv1.RecordReadRequest) *projectv1.RecordReadResponse {
	f.Helper()
	return call(f, f.worker, projectv1.RecordRead, request)
}

// read makes a Project's due read, which shows these grants, and gives its id.
func (f *fixture) read(externalID string, grants ...*projectv1.ObservedGrant) string {
	f.Helper()
	claim := f.claim(externalID)
	require.Empty(f, f.commit(observed(claim, f.observation(externalID, grants...))).Failure)
	return claim.ProjectId
}

// setTeam takes a Project through a notice and the read after it.
func (f *fixture) setTeam(externalID string, grants ...*projectv1.ObservedGrant) string {
	f.Helper()
	f.notice(externalID)
	return f.read(externalID, grants...)
}

// importTeam brings a Project in by an inventory, so that no follow-up read is owed.
func (f *fixture) importTeam(externalID string, grants ...*projectv1.ObservedGrant) string {
	f.Helper()
	f.inventory(home, externalID)
	return f.read(externalID, grants...)
}

// survey starts a survey of the source at once.
func (f *fixture) survey(source *projectv1.Source) *projectv1.Claim {
	f.Helper()
	call(f, f.worker, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: source, AtStart: true})
	for {
		claim := f.claimSurvey()
		require.NotNil(f, claim)
		if claim.Source.Scope == source.Scope {
			return claim
		}
		f.finish(claim, "source_error")
	}
}

func (f *fixture) claimSurvey() *projectv1.Claim {
	f.Helper()
	return call(f, f.worker, projectv1.ClaimSurvey, &projectv1.ClaimSurveyRequest{Provider: home.Provider, Instance: home.Instance}).Claim
}

// inventory lists Projects in a survey that goes no further, and counts the reads that it schedules.
func (f *fixture) inventory(source *projectv1.Source, externalIDs ...string) uint32 {
	f.Helper()
	claim := f.survey(source)
	scheduled := call(f, f.worker, projectv1.RecordInventory, &projectv1.RecordInventoryRequest{Claim: claim, ExternalIds: externalIDs}).Scheduled
	call(f, f.worker, projectv1.FinishSurvey, &projectv1.FinishSurveyRequest{Claim: claim, Released: true})
	return scheduled
}

func (f *fixture) confirm(claim *projectv1.Claim, observations ...*projectv1.Observation) uint32 {
	f.Helper()
	return call(f, f.worker, projectv1.ConfirmSweep, &projectv1.ConfirmSweepRequest{Claim: claim, Observations: observations}).Confirmed
}

func (f *fixture) finish(claim *projectv1.Claim, failure string) {
	f.Helper()
	call(f, f.worker, projectv1.FinishSurvey, &projectv1.FinishSurveyRequest{Claim: claim, Failure: failure})
}

func until(grant *projectv1.ObservedGrant, expiry time.Time) *projectv1.ObservedGrant {
	grant.ExpiresAt = timestamppb.New(expiry)
	return grant
}

func unresolved(userID string) *projectv1.ObservedGrant {
	return &projectv1.ObservedGrant{UserId: userID, Role: developer}
}

func unsupported(who *person) *projectv1.ObservedGrant {
	grant := who.as("")
	grant.UnsupportedRole = "PROJECT.GUEST"
	return grant
}
