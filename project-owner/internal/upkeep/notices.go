package upkeep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roster.internal/project-owner/internal/project"
)

// NoticeReceipt is the kind of a delivery's receipt.
const NoticeReceipt = "notice"

// Delivery identifies one webhook.
type Delivery struct {
	Instance    project.Instance
	Identity    string
	Fingerprint Digest
}

func (d Delivery) receipt(now time.Time) Receipt {
	id := fmt.Sprintf("%q %q %q", d.Instance.Provider, d.Instance.Name, d.Identity)
	return Receipt{Kind: NoticeReceipt, ID: id, Digest: d.Fingerprint, At: now, ExpiresAt: now.Add(noticeReceiptLife)}
}

// Notice is what a delivery turned out to be about. With no field set, it is about nothing that we mirror.
type Notice struct {
	// ExternalID names a Project, for which the provider gave either a Scope or a reason why it is Unavailable.
	ExternalID  string
	Scope       string
	Unavailable project.Failure

	UserID    string
	Malformed string
}

var errNewDelivery = errors.New("the delivery is new")

// LookUpNotice gives the outcome of a delivery that is known, or nil.
func (s *Service) LookUpNotice(ctx context.Context, delivery Delivery) (*Outcome, error) {
	outcome, err := s.deliver(ctx, delivery, func(Tx, time.Time) (Outcome, error) { return Outcome{}, errNewDelivery })
	if errors.Is(err, errNewDelivery) {
		return nil, nil
	}
	return &outcome, err
}

// RecordNotice commits what a delivery means together with its receipt.
func (s *Service) RecordNotice(ctx context.Context, delivery Delivery, notice Notice) (Outcome, error) {
	return s.deliver(ctx, delivery, func(tx Tx, now time.Time) (Outcome, error) {
		switch {
		case notice.Malformed != "":
			return quarantine(ctx, tx, delivery, notice.Malformed, now)
		case notice.ExternalID != "":
			return noticeProject(ctx, tx, delivery.Instance, notice, now)
		case notice.UserID != "":
			return noticeUser(ctx, tx, delivery.Instance, notice.UserID, now)
		}
		return Outcome{Result: Ignored, Reason: "irrelevant"}, nil
	})
}

func (s *Service) deliver(ctx context.Context, delivery Delivery, act func(Tx, time.Time) (Outcome, error)) (Outcome, error) {
	return transact(ctx, s, func(tx Tx, now time.Time) (Outcome, error) {
		outcome, _, err := once(ctx, tx, delivery.receipt(now), func() (Outcome, error) { return act(tx, now) })
		if errors.Is(err, errOtherContent) {
			return quarantine(ctx, tx, delivery, "a known identity came with other content", now)
		}
		return outcome, err
	})
}

func quarantine(ctx context.Context, tx Tx, delivery Delivery, reason string, now time.Time) (Outcome, error) {
	return Outcome{Result: Quarantined, Reason: reason}, tx.Quarantine(ctx, delivery, reason, now)
}

func noticeProject(ctx context.Context, tx Tx, instance project.Instance, notice Notice, now time.Time) (Outcome, error) {
	outcome := Outcome{Result: Unavailable, Reason: string(notice.Unavailable)}
	if notice.Scope != "" {
		source, err := tx.ShareSource(ctx, instance.Source(notice.Scope))
		if err != nil {
			return Outcome{}, err
		}
		outcome = Outcome{Result: Ignored, Reason: string(project.ForeignScope)}
		if source != nil && !source.Withdrawn {
			outcome = Outcome{Result: Accepted}
			if _, err := tx.Reserve(ctx, source.Enrolment, []string{notice.ExternalID}, now); err != nil {
				return Outcome{}, err
			}
		}
	}

	known, err := tx.LockExternal(ctx, instance, notice.ExternalID)
	if err != nil {
		return Outcome{}, err
	}
	err = changeAll(ctx, tx, known, func(p *project.Project, sequence project.Sequence) {
		switch {
		case outcome.Result != Accepted:
			// The notice is no proof that the Project has gone. The read that fails will be.
			p.ReadAfresh(sequence, project.AfterNotice, now)
		case p.Lifecycle == project.Closed || p.Withheld:
			outcome = Outcome{Result: Ignored, Reason: p.State(now)}
		default:
			p.SeenIn(instance.Source(notice.Scope))
			p.Notice(sequence, now)
		}
	})
	return outcome, err
}

func noticeUser(ctx context.Context, tx Tx, instance project.Instance, userID string, now time.Time) (Outcome, error) {
	err := reachUsers(ctx, tx, instance, []string{userID},
		func(p *project.Project, sequence project.Sequence) { p.ReadAfresh(sequence, p.Work.Priority, now) },
		func(p *project.Project, sequence project.Sequence) {
			if p.Lifecycle == project.Active && !p.Withdrawn() {
				p.Notice(sequence, now)
			}
		})
	return Outcome{Result: Accepted}, err
}

// reachUsers changes every Project that holds one of the users, or may be about to. Claimed Projects come first:
// a read that is under way either commits before it is locked, and is then among the holders, or sees the change.
func reachUsers(ctx context.Context, tx Tx, instance project.Instance, userIDs []string, beingRead, holding func(*project.Project, project.Sequence)) error {
	claimed, err := tx.LockClaimed(ctx, instance)
	if err != nil {
		return err
	}
	if err := changeAll(ctx, tx, claimed, beingRead); err != nil {
		return err
	}
	holders, err := tx.LockHolders(ctx, instance, userIDs)
	if err != nil {
		return err
	}
	return changeAll(ctx, tx, holders, holding)
}
