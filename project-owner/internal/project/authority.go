package project

import (
	"errors"
	"fmt"
	"time"
)

// Status says whether evidence vouches for a Project. All but Ready are stale.
type Status string

// The statuses.
const (
	Ready   Status = "ready"
	Pending Status = "pending"
	Failed  Status = "failed"
	// Expired is never stored: it is Ready, evaluated too late.
	Expired Status = "expired"
)

// Evidence says which read vouches for which revision, and until when.
type Evidence struct {
	Generation  Generation
	Acquisition Token
	Sequence    Sequence
	Revision    Revision
	Fingerprint Fingerprint
	ValidUntil  time.Time
}

// Head is a Project without its member rows and its work.
type Head struct {
	ID         ID
	ExternalID string
	Enrolment  Enrolment

	Name        string
	Lifecycle   Lifecycle
	Revision    Revision
	Fingerprint Fingerprint

	AuthorityRevision AuthorityRevision
	// Marked is the status that was last recorded. Status evaluates it.
	Marked   Status
	Evidence Evidence
	// ReadExpectedBy is until when it is worth waiting for a pending Project.
	ReadExpectedBy time.Time
	// Withheld means that an operator withdrew this one Project.
	Withheld bool
	// Restored means that this came out of a backup, so later notices may be missing from it.
	Restored bool
}

// Acquired reports whether the Project has material. Until then it is only reserved, and queries do not know it.
func (h *Head) Acquired() bool { return h.Revision > 0 }

// Withdrawn reports whether an operator has withdrawn the Project or its source.
func (h *Head) Withdrawn() bool { return h.Withheld || h.Enrolment.Withdrawn }

// Status evaluates the evidence at now.
func (h *Head) Status(now time.Time) Status {
	vouches := h.Evidence.Generation == h.Enrolment.Generation && h.Evidence.Revision == h.Revision &&
		!h.Restored && now.Before(h.Evidence.ValidUntil)
	if h.Marked == Ready && !vouches {
		return Expired
	}
	return h.Marked
}

// State is the one word that an operator sees: importing, removed, closed, withdrawn or else the status.
func (h *Head) State(now time.Time) string {
	switch {
	case h.Lifecycle == Closed:
		return string(Closed)
	case h.Withdrawn():
		return "withdrawn"
	case h.Lifecycle == Removed:
		return string(Removed)
	case !h.Acquired() && h.Marked != Failed:
		return "importing"
	}
	return string(h.Status(now))
}

// Material joins the head with its rows.
func (h *Head) Material(rows []Row) Material {
	return Material{Name: h.Name, Lifecycle: h.Lifecycle, Source: h.Enrolment.Source, Rows: rows}
}

// ErrCorrupt marks stored material that breaks an invariant.
var ErrCorrupt = errors.New("the stored material is corrupt")

// Verify checks stored rows against the head and its evidence.
func (h *Head) Verify(rows []Row) error {
	material := h.Material(rows)
	err := material.check()
	if err == nil && material.Fingerprint() != h.Fingerprint {
		err = errors.New("it does not match its fingerprint")
	}
	if err == nil && !h.evidenceFits() {
		err = errors.New("its evidence is for other content")
	}
	if err != nil {
		return fmt.Errorf("project %s: %w: %w", h.ID, ErrCorrupt, err)
	}
	return nil
}

func (h *Head) evidenceFits() bool {
	return h.Evidence.Revision != h.Revision || h.Evidence.Fingerprint == h.Fingerprint
}
