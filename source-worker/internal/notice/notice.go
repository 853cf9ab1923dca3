// Package notice takes a provider's webhooks into JetStream and sees each one through to a receipt at the owner.
package notice

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"regexp"
	"time"

	"roster.internal/source-worker/internal/source"
)

// Delivery is all that is kept of a webhook. Its body is not: that holds names and addresses.
type Delivery struct {
	Identity    string
	Fingerprint [sha256.Size]byte
	Hint        source.Hint
}

var identityPattern = regexp.MustCompile(`^[!-~]{1,200}$`)

// NewDelivery identifies a webhook by the provider's id for it or, lacking a usable one, by a digest.
func NewDelivery(identity string, body []byte, hint source.Hint) Delivery {
	delivery := Delivery{Identity: identity, Fingerprint: sha256.Sum256(body), Hint: hint}
	if !identityPattern.MatchString(identity) {
		digest := delivery.Fingerprint
		if identity != "" {
			digest = sha256.Sum256([]byte(identity))
		}
		delivery.Identity = "sha256:" + hex.EncodeToString(digest[:])
	}
	return delivery
}

// Location is the provider's answer about a Project: its scope, or else why it has none.
type Location struct {
	Scope source.ID
	// Absence satisfies source.Absent.
	Absence error
}

// Owner keeps the receipts. An outcome is durable once it has been returned.
type Owner interface {
	// LookUpNotice gives no outcome for a new delivery.
	LookUpNotice(ctx context.Context, delivery Delivery) (outcome string, err error)
	// RecordNotice takes a location when the hint names a Project.
	RecordNotice(ctx context.Context, delivery Delivery, location Location) (outcome string, err error)
}

// Reader is the part of the worker that reads the provider.
type Reader interface {
	// Locate gives a Project's scope. Only an error that satisfies source.Absent is final.
	Locate(ctx context.Context, project source.ID) (scope source.ID, err error)
	// Expect says that a read has been scheduled.
	Expect()
}

// commitGrace is how long a Project that is absent may yet turn out to be new.
const commitGrace = 5 * time.Second

var errNotCommitted = errors.New("the provider may not have committed the Project yet")

// The outcomes that are ours, not the owner's.
const (
	outcomeReplayed = "replayed"
	outcomeRetried  = "retried"
)

// settle gets a delivery of some age its durable outcome. After an error it must be tried again.
func (s *Stream) settle(ctx context.Context, delivery Delivery, age time.Duration) (outcome string, err error) {
	switch outcome, err = s.owner.LookUpNotice(ctx, delivery); {
	case err != nil || outcome == "quarantined":
		return outcome, err
	case outcome != "":
		return outcomeReplayed, nil
	}

	var location Location
	if project := delivery.Hint.Project; !project.IsZero() {
		location.Scope, err = s.lookups.locate(ctx, project)
		switch {
		case errors.Is(err, source.ErrNotFound) && delivery.Hint.MayBeNew && age < commitGrace:
			return "", errNotCommitted
		case source.Absent(err):
			location.Absence = err
		case err != nil:
			return "", err
		}
	}
	if outcome, err = s.owner.RecordNotice(ctx, delivery, location); err != nil {
		return "", err
	}
	if !delivery.Hint.Project.IsZero() || !delivery.Hint.User.IsZero() {
		s.reader.Expect()
	}
	return outcome, nil
}
