// Package party asks the Party service who someone is and whether they are still current.
package party

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/deadline"
	"roster.internal/contracts/partyv1"
	"roster.internal/http-edge/internal/canonical"
	"roster.internal/shared/coalesce"
)

// Every request waits behind the shared read, so one sent to a replica that has just died is soon sent again.
const firstTryTimeout, readTimeout = 750 * time.Millisecond, 3 * time.Second

// Any other error means that the Party service gave no usable answer.
var (
	ErrNotCurrent    = errors.New("the Party is no longer current")
	ErrRefused       = errors.New("the Party service refused the sign-in")
	ErrPolicyChanged = errors.New("that policy version is not the current one")
)

// Identity is whom a session or an assertion speaks for.
type Identity struct {
	ID          string
	AuthVersion uint64
}

// Party is a Party that was current after it was asked for.
type Party struct {
	ID string `json:"party_id"`
	// AssertedName is set only by Describe.
	AssertedName *string `json:"asserted_name"`
	Policy       Policy  `json:"policy"`
}

// Policy is the current acceptable-use policy, and whether one Party has accepted it.
type Policy struct {
	Version  string `json:"version"`
	URL      string `json:"url"`
	Accepted bool   `json:"accepted"`
}

// Service is a client of the Party service. It caches nothing.
type Service struct {
	client       *broker.Client
	plain, named *coalesce.Group[string, record]
	deadlines    deadline.Pool
}

type record struct {
	party  *partyv1.Party
	policy *partyv1.Policy
}

// NewService makes a client.
func NewService(client *broker.Client) *Service {
	s := &Service{client: client}
	limits := coalesce.Limits{Keys: partyv1.MaxBatch, Reads: 1, Timeout: readTimeout}
	s.plain = coalesce.New(limits, s.reader(false))
	s.named = coalesce.New(limits, s.reader(true))
	return s
}

// Current gives the Party if it is eligible at that auth version.
func (s *Service) Current(ctx context.Context, who Identity) (Party, error) {
	return current(ctx, s.plain, who)
}

// Describe is Current with the asserted name.
func (s *Service) Describe(ctx context.Context, who Identity) (Party, error) {
	return current(ctx, s.named, who)
}

func current(ctx context.Context, reads *coalesce.Group[string, record], who Identity) (Party, error) {
	records, err := reads.Get(ctx, who.ID)
	if err != nil {
		return Party{}, fmt.Errorf("read the Party: %w", err)
	}
	found, policy := records[0].party, records[0].policy
	switch {
	case found.GetPartyId() != who.ID:
		return Party{}, errors.New("the Party service answered about another Party")
	case found.Revision == 0:
		return Party{}, ErrNotCurrent
	case found.AuthVersion == 0:
		return Party{}, errors.New("the Party service gave no auth version")
	case !found.Eligible || found.AuthVersion != who.AuthVersion:
		return Party{}, ErrNotCurrent
	}
	party := Party{ID: who.ID, Policy: Policy{Version: policy.Version, URL: policy.Url, Accepted: found.PolicyAccepted}}
	if found.Name != nil {
		party.AssertedName = found.Name.AssertedName
	}
	return party, nil
}

func (s *Service) reader(withNames bool) coalesce.Read[string, record] {
	return func(ctx context.Context, ids []string) ([]record, error) {
		request := &partyv1.GetPartiesRequest{PartyIds: ids, WithPolicy: true, WithNames: withNames}
		reply, err := partyv1.GetParties.Call(s.deadlines.At(time.Now().Add(firstTryTimeout)), s.client, request)
		if broker.CodeOf(err) == broker.Unavailable {
			reply, err = partyv1.GetParties.Call(ctx, s.client, request)
		}
		if err != nil {
			return nil, err
		}
		if reply.Policy.GetVersion() == "" {
			return nil, errors.New("the reply has no policy")
		}
		records := make([]record, len(reply.Parties))
		for i, party := range reply.Parties {
			records[i] = record{party, reply.Policy}
		}
		return records, nil
	}
}

// SignIn enrols or updates the Party of a verified ID token. A suspended one is ErrRefused.
func (s *Service) SignIn(ctx context.Context, issuer, subject string, claims map[string]string) (Identity, error) {
	reply, err := partyv1.SignIn.Call(ctx, s.client, &partyv1.SignInRequest{Issuer: issuer, Subject: subject, Claims: claims})
	switch {
	case broker.CodeOf(err) == broker.InvalidArgument:
		return Identity{}, fmt.Errorf("%w: %w", ErrRefused, err)
	case err != nil:
		return Identity{}, fmt.Errorf("sign the Party in: %w", err)
	case !canonical.UUID(reply.Party.GetPartyId()) || reply.Party.AuthVersion == 0:
		return Identity{}, errors.New("the Party service signed in no valid Party")
	case !reply.Party.Eligible:
		return Identity{}, fmt.Errorf("%w: Party %s is suspended", ErrRefused, reply.Party.PartyId)
	}
	return Identity{ID: reply.Party.PartyId, AuthVersion: reply.Party.AuthVersion}, nil
}

// AcceptPolicy records that the Party accepts that version.
func (s *Service) AcceptPolicy(ctx context.Context, who Identity, version string) error {
	_, err := partyv1.AcceptPolicy.Call(ctx, s.client, &partyv1.AcceptPolicyRequest{PartyId: who.ID, AuthVersion: who.AuthVersion, Version: version})
	switch broker.CodeOf(err) {
	case "":
		return nil
	case broker.Conflict:
		return ErrPolicyChanged
	case broker.Unauthenticated:
		return ErrNotCurrent
	}
	return fmt.Errorf("accept the policy: %w", err)
}

// EndSessions advances the Party's auth version, which ends its sessions and assertions everywhere.
func (s *Service) EndSessions(ctx context.Context, who Identity) error {
	if _, err := partyv1.EndSessions.Call(ctx, s.client, &partyv1.EndSessionsRequest{PartyId: who.ID}); err != nil {
		return fmt.Errorf("end the Party's sessions: %w", err)
	}
	return nil
}
