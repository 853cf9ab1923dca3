package access

import (
	"context"
	"slices"

	"roster.internal/project-owner/internal/project"
)

// Session is a Party as some service has authenticated it.
type Session struct {
	Party       project.PartyID
	AuthVersion uint64
}

func (s *Session) asks(id project.ID, capability project.Capability) Question {
	return Question{Project: id, Party: s.Party, Capability: capability, AuthVersion: &s.AuthVersion}
}

// require turns a no into an error, for a read that needs a yes.
func (c *Checker) require(ctx context.Context, read read, question Question) (Answer, error) {
	answer := c.check(ctx, read, question)[0]
	if answer.Err == nil && !answer.Allowed() {
		return Answer{}, project.Errorf(project.Denied, "the Party lacks %s: %s", question.Capability, answer.Reason)
	}
	return answer, answer.Err
}

// Project gives the Party's own view of one Project.
func (c *Checker) Project(ctx context.Context, session Session, id project.ID) (Answer, error) {
	return c.require(ctx, c.plain, session.asks(id, project.View))
}

// Team is who belongs to a Project at one revision.
type Team struct {
	Project  project.ID
	Revision project.Revision
	Members  []project.Member
	// Pending counts the unexpired rows that give nobody a role.
	Pending int
}

// Members lists a Project's members for one of them. The Party service is asked for names only if withNames.
func (c *Checker) Members(ctx context.Context, session Session, id project.ID, withNames bool) (Team, error) {
	question := session.asks(id, project.View)
	read := c.plain
	if withNames {
		read = c.named
	}

	wayIn, err := c.require(ctx, read, question)
	if err != nil {
		return Team{}, err
	}
	for range maxChanges {
		// Without names, the members matter only for their bindings.
		leave := c.leaveAsking
		if !withNames && c.bound.has(wayIn) {
			leave = c.leaveRemembering
		}
		wayOut, members, err := leave(ctx, read, question, wayIn.Standing)
		if err != nil {
			return Team{}, err
		}
		if members != nil {
			team := Team{Project: id, Revision: wayOut.Standing.Revision}
			team.Members, team.Pending = wayOut.Standing.Members(members, c.clock.Now())
			return team, nil
		}
		wayIn = wayOut
	}
	return Team{}, errChanging
}

// leaveAsking is the check on the way out, which also asks about the team that was seen on the way in.
// The members are nil if that is no longer the team.
func (c *Checker) leaveAsking(ctx context.Context, read read, question Question, seen *project.Standing) (Answer, []*project.Party, error) {
	var members []*project.Party
	wayOut, err := c.require(ctx, alsoAsking(read, seen.Parties(), &members), question)
	if err != nil || wayOut.Standing.Revision != seen.Revision {
		return wayOut, nil, err
	}
	if seen.Bound(members) {
		c.bound.add(wayOut)
	}
	return wayOut, members, nil
}

// leaveRemembering is leaveAsking for a team whose bindings are known to stand. The members are also nil if any binding has changed.
func (c *Checker) leaveRemembering(ctx context.Context, read read, question Question, seen *project.Standing) (Answer, []*project.Party, error) {
	wayOut, err := c.require(ctx, read, question)
	if err != nil || wayOut.Standing.Revision != seen.Revision || !c.bound.has(wayOut) {
		return wayOut, nil, err
	}
	return wayOut, seen.BoundParties(), nil
}

// alsoAsking has more Parties travel in a read's Party request, so that its Project read fences them too.
func alsoAsking(read read, ids []project.PartyID, told *[]*project.Party) read {
	return func(ctx context.Context, asked ...subject) ([]facts, error) {
		subjects := slices.Grow(asked, len(ids))
		for _, id := range ids {
			subjects = append(subjects, subject{party: id})
		}
		found, err := read(ctx, subjects...)
		if err != nil {
			return nil, err
		}
		*told = make([]*project.Party, len(ids))
		for i := range ids {
			(*told)[i] = found[len(asked)+i].party
		}
		return found, nil
	}
}
