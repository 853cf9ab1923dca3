package project

import "time"

// Probe brings the next read forward. A failure stays on record until a read succeeds.
func (p *Project) Probe(expected Generation, now time.Time) error {
	switch {
	case expected != p.Enrolment.Generation:
		return Errorf(Conflict, "the source is at generation %d, not %d", p.Enrolment.Generation, expected)
	case p.Lifecycle == Closed || p.Withdrawn():
		return Errorf(Conflict, "a %s Project is not read", p.State(now))
	}
	p.Work.request(AfterNotice, now)
	if p.Work.Failures > 0 {
		p.Work.RetryAt = now
	}
	return nil
}

// Close ends the Project for good, and reports whether it was open. Its last members stay on record. It needs Rows.
func (p *Project) Close(sequence Sequence, now time.Time) (bool, error) {
	if p.Lifecycle == Closed {
		return false, nil
	}
	if !p.Acquired() {
		return false, Errorf(Conflict, "the Project has never been read; withdraw it instead")
	}
	// Closing gives the rows a new fingerprint, which must not launder corrupt ones.
	if p.Verify(p.Rows) != nil {
		return false, Errorf(Conflict, "the Project's stored material is corrupt; probe it first, or withdraw it")
	}
	before := p.access()
	material := p.Material(p.Rows)
	material.Lifecycle = Closed
	p.replaceMaterial(material)
	p.Work.Lease.supersede(sequence)
	p.announce(Operator, now).withMaterial(p.Rows).withAccess(ByClosure, before, nil)
	return true, nil
}

// SetWithheld withdraws this one Project or undoes that, and reports whether it changed anything. It needs Rows.
func (p *Project) SetWithheld(withheld bool, sequence Sequence, now time.Time) (bool, error) {
	if p.Lifecycle == Closed {
		return false, Errorf(Conflict, "the Project is closed for good")
	}
	if p.Withheld == withheld {
		return false, nil
	}
	before := p.access()
	p.Withheld = withheld
	p.Work.Lease.supersede(sequence)
	if !withheld {
		// Notices were ignored meanwhile, so the old evidence will not do.
		p.distrust(sequence, now)
	}
	p.announceWithdrawal(before, now)
	return true, nil
}

// Reenrol follows the source into its next generation, which leaves the evidence expired. It needs Rows.
func (p *Project) Reenrol(enrolment Enrolment, sequence Sequence, now time.Time) {
	before := p.access()
	p.Enrolment = enrolment
	p.Work.Lease.supersede(sequence)
	if p.Lifecycle != Closed {
		p.announceWithdrawal(before, now)
	}
}

func (p *Project) announceWithdrawal(before []Row, now time.Time) {
	cause := ByReinstatement
	if p.Withdrawn() {
		cause = ByWithdrawal
	}
	p.announce(Operator, now).withAccess(cause, before, p.access())
}

// RecoverFromRestore voids what a backup said of freshness. Both revisions jump to the time in milliseconds, beyond any
// that was issued after the backup, so that no number gets two meanings and followers see a gap. It needs Rows.
func (p *Project) RecoverFromRestore(now time.Time) {
	p.Restored = false
	p.Work.Lease.end()
	if !p.Acquired() {
		return
	}
	p.Revision = max(p.Revision+1, Revision(now.UnixMilli()))
	p.AuthorityRevision = max(p.AuthorityRevision+1, AuthorityRevision(now.UnixMilli()))
	p.Evidence.ValidUntil = earliest(p.Evidence.ValidUntil, now)
	event := p.announce(DatabaseRestored, now)
	if p.Verify(p.Rows) == nil {
		event.withMaterial(p.Rows)
	}
}
