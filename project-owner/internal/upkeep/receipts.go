package upkeep

import (
	"context"
	"time"

	"roster.internal/project-owner/internal/project"
)

// How long receipts are kept.
const (
	// A worker stops sending a read again long before this.
	readReceiptLife = 10 * time.Minute
	// The notice stream keeps a delivery for a day, and Waldur gives up within an hour.
	noticeReceiptLife = 7 * 24 * time.Hour
	probeReceiptLife  = 7 * 24 * time.Hour
)

// Digest identifies the content of a request.
type Digest [32]byte

// Outcome is how a request ended.
type Outcome struct {
	Result   Result
	Reason   string
	Revision project.Revision
}

// Result is the kind of an outcome.
type Result string

// The results of reads, notices and probes.
const (
	Changed   Result = "changed"
	Unchanged Result = "unchanged"
	Failed    Result = "failed"
	Released  Result = "released"

	Accepted    Result = "accepted"
	Ignored     Result = "ignored"
	Unavailable Result = "unavailable"
	Quarantined Result = "quarantined"
)

// Receipt lets a request that is sent again get its first outcome.
type Receipt struct {
	Kind, ID  string
	Digest    Digest
	Outcome   Outcome
	At        time.Time
	ExpiresAt time.Time
}

// Receipts stores outcomes.
type Receipts interface {
	// LockReceipt gives the receipt, or nil. Either way, other transactions that ask for it wait for this one.
	LockReceipt(ctx context.Context, kind, id string) (*Receipt, error)
	AddReceipt(ctx context.Context, receipt Receipt) error
	// Quarantine records a delivery once, however often it comes.
	Quarantine(ctx context.Context, delivery Delivery, reason string, now time.Time) error
}

var errOtherContent = project.Errorf(project.Conflict, "this identity was already used with other content")

// once gives the outcome on record for the receipt's identity, or else runs act and records its outcome.
func once(ctx context.Context, tx Tx, receipt Receipt, act func() (Outcome, error)) (_ Outcome, replayed bool, err error) {
	known, err := tx.LockReceipt(ctx, receipt.Kind, receipt.ID)
	switch {
	case err != nil:
		return Outcome{}, false, err
	case known != nil && known.Digest != receipt.Digest:
		return Outcome{}, false, errOtherContent
	case known != nil:
		return known.Outcome, true, nil
	}
	if receipt.Outcome, err = act(); err != nil {
		return Outcome{}, false, err
	}
	return receipt.Outcome, false, tx.AddReceipt(ctx, receipt)
}
