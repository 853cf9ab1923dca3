package acquire

import (
	"cmp"
	"hash/maphash"
	"iter"
	"slices"

	"roster.internal/source-worker/internal/source"
)

// sweep compares two passes over all the teams of a scope. It keeps the first as small rows that point into tables of
// users and terms, and of the second only a digest for each Project.
//
// A user whom one pass misses or sees changed costs just that user's Projects their confirmation.
type sweep struct {
	seed maphash.Seed

	projects     []sweptProject
	projectPlace map[source.ID]int32
	users        []source.User
	terms        []source.Terms
	termsPlace   map[source.Terms]int32
}

type sweptProject struct {
	source.Project
	rows []sweptRow
	// balance is the sum of the first pass's row hashes less the second's, and so zero when they agree.
	balance     uint64
	listedAgain bool
}

type sweptRow struct{ user, terms int32 }

func newSweep(projects []source.Project) *sweep {
	s := &sweep{
		seed:         maphash.MakeSeed(),
		projects:     make([]sweptProject, len(projects)),
		projectPlace: make(map[source.ID]int32, len(projects)),
		termsPlace:   map[source.Terms]int32{},
	}
	for place, project := range projects {
		s.projects[place].Project = project
		s.projectPlace[project.ID] = int32(place)
	}
	return s
}

func (s *sweep) firstPass(user source.User, holdings []source.Holding) {
	if len(holdings) == 0 {
		return
	}
	userPlace := int32(len(s.users))
	s.users = append(s.users, user)

	for project, terms := range s.listed(holdings) {
		termsPlace, known := s.termsPlace[terms]
		if !known {
			termsPlace = int32(len(s.terms))
			s.termsPlace[terms] = termsPlace
			s.terms = append(s.terms, terms)
		}
		project.rows = append(project.rows, sweptRow{userPlace, termsPlace})
		project.balance += s.hash(user, terms)
	}
}

// listedAgain takes the second list of Projects.
func (s *sweep) listedAgain(projects []source.Project) {
	for _, project := range projects {
		if place, known := s.projectPlace[project.ID]; known {
			s.projects[place].listedAgain = s.projects[place].Project == project
		}
	}
}

func (s *sweep) secondPass(user source.User, holdings []source.Holding) {
	for project, terms := range s.listed(holdings) {
		project.balance -= s.hash(user, terms)
	}
}

// listed leaves out holdings in Projects that the inventory did not show.
func (s *sweep) listed(holdings []source.Holding) iter.Seq2[*sweptProject, source.Terms] {
	return func(yield func(*sweptProject, source.Terms) bool) {
		for _, holding := range holdings {
			if place, known := s.projectPlace[holding.Project]; known && !yield(&s.projects[place], holding.Terms) {
				return
			}
		}
	}
}

func (s *sweep) hash(user source.User, terms source.Terms) uint64 {
	return maphash.Comparable(s.seed, source.Grant{User: user, Terms: terms})
}

// sortUsers puts the users, and each Project's rows, in order of id. The Party service then finds the users of a
// batch side by side in its index, and the owner has no rows to sort.
func (s *sweep) sortUsers() {
	order := make([]int32, len(s.users))
	for place := range order {
		order[place] = int32(place)
	}
	slices.SortFunc(order, func(a, b int32) int { return s.users[a].ID.Compare(s.users[b].ID) })
	sorted, movedTo := make([]source.User, len(order)), make([]int32, len(order))
	for place, former := range order {
		sorted[place], movedTo[former] = s.users[former], int32(place)
	}
	s.users = sorted
	for _, project := range s.projects {
		for i, row := range project.rows {
			project.rows[i].user = movedTo[row.user]
		}
		slices.SortFunc(project.rows, func(a, b sweptRow) int { return cmp.Compare(a.user, b.user) })
	}
}

// agreed gives the Projects that both passes showed alike. The bindings are those of s.users, in order.
func (s *sweep) agreed(bindings []source.Binding) iter.Seq2[source.Project, []Row] {
	return func(yield func(source.Project, []Row) bool) {
		for _, project := range s.projects {
			if !project.listedAgain || project.balance != 0 || len(project.rows) > source.MaxGrants {
				continue
			}
			rows := make([]Row, len(project.rows))
			for i, row := range project.rows {
				rows[i] = Row{s.users[row.user].ID, s.terms[row.terms], bindings[row.user]}
			}
			if !yield(project.Project, rows) {
				return
			}
		}
	}
}
