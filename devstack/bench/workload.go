package main

import (
	"context"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"

	"roster.internal/devstack/stub"
)

const batchSize = 50

var usual = stub.Seed{Projects: 10_000, Members: 20, Managers: 2, Users: 50_000}

// question is one check, by numbers in a seed, with its right answer.
type question struct {
	project, user int
	manage        bool
	allowed       bool
}

// system is Roster or a peer, holding the Projects of one seed.
type system interface {
	check(ctx context.Context, q question) (bool, error)
	checkBatch(ctx context.Context, questions []question) ([]bool, error)
	projectsOf(ctx context.Context, user int) (digest, error)
	membersOf(ctx context.Context, project int) (digest, error)
	projectID(project int) string
	userID(user int) string
}

// digest stands for a list of ids in any order, and is cheap enough to verify every answer with.
type digest uint64

var digestSeed = maphash.MakeSeed()

func (d *digest) add(id string) { *d += digest(maphash.String(digestSeed, id)) }

// uniform asks about any Project.
func uniform(seed stub.Seed) func(*rand.Rand) question {
	return func(random *rand.Rand) question { return askAbout(seed, random.IntN(seed.Projects), random) }
}

// askAbout gives 80% allowed, 10% a developer who asks to manage access, and 10% a non-member.
func askAbout(seed stub.Seed, project int, random *rand.Rand) question {
	between := func(first, end int) int { return seed.UserAt(project, first+random.IntN(end-first)) }
	switch random.IntN(10) {
	case 0:
		return question{project: project, user: between(seed.Managers, seed.Members), manage: true}
	case 1:
		return question{project: project, user: between(seed.Members, seed.Users)}
	default:
		return question{project: project, user: between(0, seed.Members), allowed: true}
	}
}

func (q question) verify(allowed bool, err error) error {
	if err == nil && allowed != q.allowed {
		return fmt.Errorf("wrong answer to %+v", q)
	}
	return err
}

func checks(s system, inFlight int, ask func(*rand.Rand) question) load {
	return load{inFlight: inFlight, do: func(ctx context.Context, random *rand.Rand) error {
		q := ask(random)
		return q.verify(s.check(ctx, q))
	}}
}

func batches(s system, seed stub.Seed) load {
	ask := uniform(seed)
	return load{inFlight: 8, answers: batchSize, do: func(ctx context.Context, random *rand.Rand) error {
		questions := make([]question, 0, batchSize)
		for len(questions) < batchSize {
			// A peer may refuse a batch with the same check twice.
			if q := ask(random); !slices.Contains(questions, q) {
				questions = append(questions, q)
			}
		}
		answers, err := s.checkBatch(ctx, questions)
		if err == nil && len(answers) != len(questions) {
			return fmt.Errorf("%d answers to %d checks", len(answers), len(questions))
		}
		for i := 0; i < len(answers) && err == nil; i++ {
			err = questions[i].verify(answers[i], nil)
		}
		return err
	}}
}

func projectLists(s system, seed stub.Seed) load {
	byUser, _ := rightLists(s, seed)
	return lists(16, byUser, s.projectsOf)
}

func memberLists(s system, seed stub.Seed) load {
	_, byProject := rightLists(s, seed)
	return lists(16, byProject, s.membersOf)
}

func rightLists(s system, seed stub.Seed) (byUser, byProject []digest) {
	byUser, byProject = make([]digest, seed.Users), make([]digest, seed.Projects)
	for project := range seed.Projects {
		for place := range seed.Members {
			user := seed.UserAt(project, place)
			byUser[user].add(s.projectID(project))
			byProject[project].add(s.userID(user))
		}
	}
	return byUser, byProject
}

func lists(inFlight int, right []digest, list func(context.Context, int) (digest, error)) load {
	return load{inFlight: inFlight, do: func(ctx context.Context, random *rand.Rand) error {
		key := random.IntN(len(right))
		got, err := list(ctx, key)
		if err == nil && got != right[key] {
			return fmt.Errorf("wrong list for number %d", key)
		}
		return err
	}}
}
