package main

import (
	"context"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"roster.internal/contracts/partyv1"
	"roster.internal/devstack/longrun"
	"roster.internal/devstack/stub"
	"roster.internal/shared/localserver"
)

// change is one way to lose access and get it back. apply returns once Roster is bound to answer accordingly.
type change struct {
	apply        func(w *world, ctx context.Context, s seat, allowed bool) error
	endsSessions bool
}

var changes = []change{
	{apply: (*world).changeTeam},
	{apply: (*world).changeTeam},
	{apply: (*world).changeTeamInSilence},
	{apply: (*world).changeExpiry},
	{apply: (*world).changeSuspension, endsSessions: true},
	{apply: (*world).changeBinding},
}

// changeOf keeps to one way for each Project, so that the notices of one cannot cover for the silence of another.
func changeOf(project int) change { return changes[project%len(changes)] }

func (w *world) keepChanging(ctx context.Context, project int) error {
	s := seat{project, changing}
	for allowed := false; ; allowed = !allowed {
		if err := longrun.Sleep(ctx, rand.N(time.Second)); err != nil {
			return err
		}
		w.history.declare(s, either)
		if err := changeOf(project).apply(w, ctx, s, allowed); err != nil {
			return err
		}
		if !allowed {
			w.history.declare(s, no)
			continue
		}
		w.history.declare(s, joining)
		if err := w.awaitYes(ctx, s); err != nil {
			return err
		}
		w.history.declare(s, yes)
	}
}

// changeAtProvider gives the webhook of the change, unsent.
func (w *world) changeAtProvider(ctx context.Context, s seat, verb string, body stub.Fields) (string, error) {
	body["username"] = w.Username(w.userIn(s))
	reply, err := w.provider.Post(ctx, "projects/"+w.ExternalID(s.project)+"/"+verb+"?webhook=held", body)
	if err != nil {
		return "", err
	}
	return reply.Webhooks[0].Body, nil
}

var teamVerbs = map[bool]string{true: "grant", false: "revoke"}

func (w *world) changeTeam(ctx context.Context, s seat, allowed bool) error {
	webhook, err := w.changeAtProvider(ctx, s, teamVerbs[allowed], stub.Fields{})
	if err != nil {
		return err
	}
	return w.notify(ctx, webhook)
}

// changeTeamInSilence loses the webhook, so only the expiry of the evidence binds Roster.
func (w *world) changeTeamInSilence(ctx context.Context, s seat, allowed bool) error {
	if _, err := w.changeAtProvider(ctx, s, teamVerbs[allowed], stub.Fields{}); err != nil {
		return err
	}
	return longrun.Sleep(ctx, budget)
}

func (w *world) changeExpiry(ctx context.Context, s seat, allowed bool) error {
	body, expiry := stub.Fields{}, time.Now()
	if !allowed {
		expiry = expiry.Add(time.Second)
		body["expires_at"] = expiry
	}
	webhook, err := w.changeAtProvider(ctx, s, "expiry", body)
	if err != nil {
		return err
	}
	return errors.Join(w.notify(ctx, webhook), longrun.Sleep(ctx, time.Until(expiry)))
}

func (w *world) changeSuspension(ctx context.Context, s seat, allowed bool) error {
	return insist(ctx, func(ctx context.Context) error {
		_, err := partyv1.SetSuspended.Call(ctx, w.operator, &partyv1.SetSuspendedRequest{PartyId: w.partyIn(s), Suspended: !allowed})
		return err
	})
}

func (w *world) changeBinding(ctx context.Context, s seat, allowed bool) error {
	id := uuid.NewSHA1(uuid.NameSpaceOID, []byte(w.Username(w.userIn(s))))
	user := &partyv1.UserReference{Provider: "waldur", Instance: w.Instance, UserId: hex.EncodeToString(id[:])}
	err := insist(ctx, func(ctx context.Context) error {
		_, err := partyv1.SetBindingRevoked.Call(ctx, w.operator, &partyv1.SetBindingRevokedRequest{User: user, Revoked: !allowed})
		return err
	})
	if err != nil || !allowed {
		return err
	}
	// A binding counts again only after the next read.
	return w.awaitYes(ctx, s)
}

func (w *world) awaitYes(ctx context.Context, s seat) error {
	return localserver.Await(ctx, "a yes", func(ctx context.Context) error { return w.expectYes(ctx, s) })
}

func (w *world) expectYes(ctx context.Context, s seat) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	answers, err := w.check(ctx, s)
	if err == nil && !answers[0].allowed {
		return errors.New("the answer is no")
	}
	return err
}

// insist repeats a command until it is answered. An unanswered attempt may yet be carried out when a paused process
// wakes, and would then undo the next command, so it is waited out.
func insist(ctx context.Context, command func(context.Context) error) error {
	attempts := 0
	err := localserver.Await(ctx, "the Party service", func(ctx context.Context) error {
		attempts++
		return command(ctx)
	})
	if err != nil || attempts == 1 {
		return err
	}
	return longrun.Sleep(ctx, longestPause+time.Second)
}
