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
		seen := wayIn.Standing
		out, err := leave(ctx, read, question, seen)
		if err != nil {
			return Team{}, err
		}
		if out.Standing.Revision == seen.Revision && !out.rebound {
			team := Team{Project: id, Revision: seen.Revision}
			team.Members, team.Pending = seen.Members(out.members, c.clock.Now())
			return team, nil
		}
		wayIn = out.Answer
	}
	return Team{}, errChanging
}

// wayOut is the last check of a members read, with the Parties of the team that was seen on the way in.
type wayOut struct {
	Answer
	members []*project.Party
	// rebound means that the members came from memory, and some binding has changed since.
	rebound bool
}

func (c *Checker) leaveAsking(ctx context.Context, read read, question Question, seen *project.Standing) (out wayOut, err error) {
	out.Answer, err = c.require(ctx, alsoAsking(read, seen.Parties(), &out.members), question)
	if err == nil && out.Standing.Fingerprint == seen.Fingerprint && seen.Bound(out.members) {
		c.bound.add(out.Answer)
	}
	return out, err
}

func (c *Checker) leaveRemembering(ctx context.Context, read read, question Question, seen *project.Standing) (wayOut, error) {
	answer, err := c.require(ctx, read, question)
	if err != nil {
		return wayOut{}, err
	}
	return wayOut{Answer: answer, members: seen.BoundParties(), rebound: !c.bound.has(answer)}, nil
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
