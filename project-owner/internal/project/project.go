package project

import "time"

// Project is a Project while it is being changed. Its methods leave the events to publish in Events.
type Project struct {
	Head
	Work Work
	// Rows are loaded only for the methods that say they need them.
	Rows   []Row
	Events []Event
}

// DueAt is when the Project may next be claimed, or zero for never.
func (p *Project) DueAt() time.Time {
	if p.Lifecycle == Closed || p.Withheld || (p.Enrolment.Withdrawn && !p.Work.Moving) {
		return time.Time{}
	}
	return p.Work.next()
}

// Claim starts a read, and supersedes any earlier one.
func (p *Project) Claim(sequence Sequence, now time.Time) Claim {
	p.Work.Lease, p.Work.Again = newLease(sequence, now), false
	return Claim{
		Token:            p.Work.Lease.Token,
		Source:           p.Enrolment.Source,
		Generation:       p.Enrolment.Generation,
		Sequence:         sequence,
		Project:          p.ID,
		ExternalID:       p.ExternalID,
		ExpectedRevision: p.Revision,
		Urgent:           p.Work.Priority < Routine,
	}
}

// Admits reports whether the claim still holds. Observe, Fail and Release are for a claim that does.
func (p *Project) Admits(claim Claim, now time.Time) bool {
	return p.Work.Lease.admits(claim, now) && claim.Source == p.Enrolment.Source &&
		claim.Generation == p.Enrolment.Generation && claim.ExpectedRevision == p.Revision
}

// Observe records a complete read, made in the source that is enrolled as given, and reports whether the material
// changed. It needs Rows.
func (p *Project) Observe(material Material, enrolment Enrolment, budget Budget, now time.Time) (changed bool) {
	cause := ReadSucceeded
	if !p.Acquired() {
		cause = FirstAcquisition
	}
	before := p.access()
	changed = material.Fingerprint() != p.Fingerprint || p.Verify(p.Rows) != nil
	p.Enrolment = enrolment
	if changed {
		p.replaceMaterial(material)
	}
	p.vouch(p.Work.Lease, budget)
	p.Work.succeed()

	event := p.announce(cause, now)
	if changed {
		accessCause := ByRead
		if p.Lifecycle == Removed {
			accessCause = ByRemoval
		}
		event.withMaterial(p.Rows).withAccess(accessCause, before, p.access())
	}
	return changed
}

// Fail records a read that failed. Lifecycle and members stay as they are.
func (p *Project) Fail(failure Failure, now time.Time) {
	p.Marked = Failed
	p.Work.fail(failure, now)
	p.announce(ReadFailed, now)
}

// Release gives a read up without counting it against the Project.
func (p *Project) Release() {
	p.Work.Lease.end()
	p.Work.Moving = p.Work.Moving && !p.Enrolment.Withdrawn
}

// Confirm renews the evidence if the sweep saw the very same material and nothing has happened since it began.
// It never changes material, and never clears a notice or a failure. It needs Rows if DueForAudit.
func (p *Project) Confirm(sweep *ManagedSource, observation Observation, budget Budget, now time.Time) (confirmed bool) {
	if p.Evidence.Acquisition == sweep.Lease.Token {
		return true
	}
	if !p.awaitsSweep(sweep.Lease.Sequence, now) || p.Enrolment != sweep.Enrolment {
		return false
	}
	if material, failure := observation.Material(now); failure != "" || material.Fingerprint() != p.Fingerprint || p.DueForAudit() && p.Verify(p.Rows) != nil {
		p.Work.request(Routine, now)
		return false
	}
	p.Work.Lease.supersede(sweep.Lease.Sequence)
	p.vouch(sweep.Lease, budget)
	p.announce(ReadSucceeded, now)
	return true
}

// AuditEvery is how many sweeps can pass before one looks at the stored rows. Each doing so would cost too much.
const AuditEvery = 8

// DueForAudit reports whether it is this Project's turn, so that corrupt rows are not confirmed for ever.
func (p *Project) DueForAudit() bool {
	return (uint64(p.AuthorityRevision)+uint64(p.ID[0]))%AuditEvery == 0
}

// MissSweep brings the Project's own read forward, because the sweep at that place in order has not confirmed it.
func (p *Project) MissSweep(sweep Sequence, budget Budget, now time.Time) {
	if p.awaitsSweep(sweep, now) {
		p.Work.RenewalAt = earliest(p.Work.RenewalAt, now.Add(budget.catchUpDelay(p.ID)))
	}
}

func (p *Project) awaitsSweep(sweep Sequence, now time.Time) bool {
	return p.Lifecycle == Active && !p.Withdrawn() && p.Marked == Ready && p.Work.Lease.Sequence < sweep && !p.Work.Lease.live(now)
}

// Notice takes a provider's hint that the Project has changed. Until a later read succeeds, it is stale.
func (p *Project) Notice(sequence Sequence, now time.Time) {
	p.distrust(sequence, now)
	p.Work.FollowUpAt = now.Add(followUpDelay)
	p.announce(NoticeAccepted, now)
}

// ReadAfresh schedules a read that begins after now, and discards any that is under way. The evidence stays.
func (p *Project) ReadAfresh(sequence Sequence, priority Priority, now time.Time) {
	p.Work.Lease.supersede(sequence)
	p.Work.request(priority, now)
}

// RequestRead schedules a read that begins after now. One that is under way may still commit.
func (p *Project) RequestRead(priority Priority, now time.Time) { p.Work.request(priority, now) }

// SeenIn notes which enrolled source the provider has the Project in. Only a read moves it there.
func (p *Project) SeenIn(source Source) { p.Work.Moving = source != p.Enrolment.Source }

func (p *Project) distrust(sequence Sequence, now time.Time) {
	p.ReadAfresh(sequence, AfterNotice, now)
	p.Marked, p.ReadExpectedBy = Pending, time.Time{}
	if p.Work.Failures == 0 {
		// Long enough for another worker to take over from one that died.
		p.ReadExpectedBy = now.Add(LeaseTime + followUpDelay)
	}
}

func (p *Project) replaceMaterial(material Material) {
	p.Name, p.Lifecycle, p.Rows = material.Name, material.Lifecycle, material.Rows
	p.Fingerprint = material.Fingerprint()
	p.Revision++
}

// vouch is the only place where evidence is renewed.
func (p *Project) vouch(read Lease, budget Budget) {
	p.Marked, p.ReadExpectedBy = Ready, time.Time{}
	p.Evidence = Evidence{
		Generation:  p.Enrolment.Generation,
		Acquisition: read.Token,
		Sequence:    read.Sequence,
		Revision:    p.Revision,
		Fingerprint: p.Fingerprint,
		ValidUntil:  read.ClaimedAt.Add(time.Duration(budget)).Truncate(time.Microsecond),
	}
	p.Work.RenewalAt = time.Time{}
	if p.Lifecycle == Active {
		p.Work.RenewalAt = read.ClaimedAt.Add(budget.renewalDelay(p.ID))
	}
}
