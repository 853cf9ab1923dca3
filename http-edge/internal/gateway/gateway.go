// Package gateway admits each assertion of an enrolled gateway once.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jonboulle/clockwork"

	"roster.internal/contracts/assertion"
	"roster.internal/http-edge/internal/party"
	"roster.internal/http-edge/internal/store"
)

// ErrRefused wraps the reason, which is fit to be shown. Any other error means that Valkey could not tell.
var ErrRefused = errors.New("the assertion is refused")

// Gate checks assertions for one audience.
type Gate struct {
	Keys     assertion.Keys
	Audience string
	Ledger   *store.Ledger
	Clock    clockwork.Clock
}

// Admit spends an assertion and gives the Party that it names, which may no longer be current.
func (g Gate) Admit(ctx context.Context, token string, operation assertion.Operation, projectID string) (party.Identity, error) {
	verified, err := g.Keys.Verify(token, assertion.Request{Audience: g.Audience, Operation: operation, ProjectID: projectID}, g.Clock.Now())
	if err != nil {
		return party.Identity{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	// Wait out a gateway's fast clock. Then no use precedes iat, and a ledger that covers iat has seen them all.
	if early := g.Clock.Until(verified.IssuedAt); early > 0 {
		g.Clock.Sleep(early)
	}
	err = g.Ledger.Spend(ctx, "assertion/"+verified.Gateway+"/"+verified.ID, verified.Expiry)
	if errors.Is(err, store.ErrSpent) {
		return party.Identity{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err == nil {
		// This comes second, so that it also notices a loss just before the spend.
		err = g.Ledger.Covers(ctx, verified.IssuedAt)
	}
	if err != nil {
		return party.Identity{}, err
	}
	return party.Identity(verified.Party), nil
}

// Open is a readiness check: it fails while an assertion minted now would not be admitted.
func (g Gate) Open(ctx context.Context) error {
	if len(g.Keys) == 0 {
		return nil
	}
	return g.Ledger.Covers(ctx, g.Clock.Now().Truncate(time.Second)) // iat has whole seconds.
}
