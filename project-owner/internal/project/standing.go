package project

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
	"unsafe"
)

// expiry is a time in microseconds at which a grant stops counting.
type expiry int64

const never expiry = math.MaxInt64

func expiryOf(at time.Time) expiry {
	if at.IsZero() {
		return never
	}
	return expiry(at.UnixMicro())
}

func (e expiry) after(now time.Time) bool { return int64(e) > now.UnixMicro() }
func (e expiry) compare(other expiry) int { return cmp.Compare(e, other) }

// seat is a row as decisions need it. It holds no pointer, so the garbage collector passes over whole teams.
type seat struct {
	party   PartyID
	binding Binding
	expires expiry
	role    Roles
}

// Standing is all that a decision needs of a Project. It is immutable, and so can be shared.
type Standing struct {
	Head
	// KnownSince is when this process first saw this revision, by the real clock.
	KnownSince time.Time
	// Corrupt is set when the stored material breaks an invariant.
	Corrupt error

	// seats are sorted by Party; unresolved ones come first.
	seats []seat
}

// NewStanding verifies a Project's stored rows and keeps what decisions need of them.
func NewStanding(head Head, rows []Row, knownSince time.Time) *Standing {
	standing := &Standing{Head: head, KnownSince: knownSince, Corrupt: head.Verify(rows), seats: make([]seat, len(rows))}
	for i, row := range rows {
		standing.seats[i] = seat{party: row.Party, binding: row.Binding, expires: expiryOf(row.ExpiresAt), role: row.Role}
	}
	slices.SortFunc(standing.seats, func(a, b seat) int { return a.party.Compare(b.party) })
	return standing
}

// Renewed gives the standing under a newer head of the same revision, whose rows need not be read again.
func (s *Standing) Renewed(head Head) *Standing {
	renewed := *s
	renewed.Head = head
	sameMaterial := head.Fingerprint == s.Fingerprint && head.Name == s.Name && head.Lifecycle == s.Lifecycle &&
		head.Enrolment.Source == s.Enrolment.Source
	if !sameMaterial || !head.evidenceFits() {
		renewed.Corrupt = fmt.Errorf("project %s: %w: it changed without a new revision", head.ID, ErrCorrupt)
	}
	return &renewed
}

// SharesRows reports whether one standing has the very rows of the other, as a renewal does.
func (s *Standing) SharesRows(other *Standing) bool {
	return len(s.seats) > 0 && len(other.seats) > 0 && &s.seats[0] == &other.seats[0]
}

// Size estimates the bytes that the standing holds.
func (s *Standing) Size() int {
	return int(unsafe.Sizeof(*s)) + 160 + len(s.Name) + len(s.seats)*int(unsafe.Sizeof(seat{}))
}

// Parties lists, in order, every Party that has a row.
func (s *Standing) Parties() []PartyID {
	parties := make([]PartyID, 0, len(s.seats))
	for _, seats := range s.byParty() {
		parties = append(parties, seats[0].party)
	}
	return parties
}

// byParty gives the seats of each Party, with its place among Parties.
func (s *Standing) byParty() iter.Seq2[int, []seat] {
	return func(yield func(int, []seat) bool) {
		rest := s.seats[len(leading(s.seats, PartyID{})):]
		for place := 0; len(rest) > 0; place++ {
			seats := leading(rest, rest[0].party)
			if rest = rest[len(seats):]; !yield(place, seats) {
				return
			}
		}
	}
}

// HasRowFor reports whether the Party has a row, whether or not that counts.
func (s *Standing) HasRowFor(party PartyID) bool { return len(s.seatsOf(party)) > 0 }

// seatsOf walks from the likely seat. A binary search would wait for memory at each step.
func (s *Standing) seatsOf(party PartyID) []seat {
	first := s.likelySeat(party)
	for first < len(s.seats) && s.seats[first].party.Compare(party) < 0 {
		first++
	}
	for first > 0 && s.seats[first-1].party.Compare(party) >= 0 {
		first--
	}
	return leading(s.seats[first:], party)
}

// likelySeat is where the Party would sit if the ids were evenly spread.
func (s *Standing) likelySeat(party PartyID) int { return len(s.seats) * int(party[0]) / 256 }

// Prefetch touches the memory that a decision for the Party will read; the sum means nothing. In a loop over a batch
// those loads overlap, where each decision would wait for its own. Inlined, they would be optimised away.
//
//go:noinline
func (s *Standing) Prefetch(party PartyID) int {
	sum := int(s.ID[0]) + int(s.Enrolment.Generation) + len(s.Lifecycle) + len(s.Marked) + int(s.Evidence.Revision) + int(s.Evidence.ValidUntil.Unix())
	if last := len(s.seats) - 1; last >= 0 {
		at := s.likelySeat(party)
		sum += int(s.seats[max(at-1, 0)].role + s.seats[at].role + s.seats[min(at+2, last)].role)
	}
	if s.Name != "" {
		sum += int(s.Name[0])
	}
	return sum
}

// leading gives the Party's seats at the start of a list.
func leading(seats []seat, party PartyID) []seat {
	count := 0
	for count < len(seats) && seats[count].party == party {
		count++
	}
	return seats[:count]
}

// Member is a Party with the roles that count for it now.
type Member struct {
	Party PartyID
	Roles Roles
	Name  AssertedName
}

// Bound reports whether the binding of every resolved row still stands. parties answers Parties, in the same order.
func (s *Standing) Bound(parties []*Party) bool {
	for place, seats := range s.byParty() {
		if slices.ContainsFunc(seats, func(seat seat) bool { return !seat.boundTo(parties[place]) }) {
			return false
		}
	}
	return true
}

// BoundParties answers Parties for a standing that is known to be Bound, with the ids and bindings alone.
func (s *Standing) BoundParties() []*Party {
	values, parties, bindings := make([]Party, len(s.seats)), make([]*Party, 0, len(s.seats)), make([]Binding, 0, len(s.seats))
	for place, seats := range s.byParty() {
		first := len(bindings)
		for _, seat := range seats {
			bindings = append(bindings, seat.binding)
		}
		values[place] = Party{ID: seats[0].party, Bindings: bindings[first:]}
		parties = append(parties, &values[place])
	}
	return parties
}

// Members lists who holds a role at now, and counts the unexpired rows that give nobody one.
// parties answers Parties, in the same order.
func (s *Standing) Members(parties []*Party, now time.Time) (members []Member, pending int) {
	for _, seat := range s.seats {
		if seat.expires.after(now) {
			pending++
		}
	}
	members = make([]Member, 0, len(parties))
	for place, seats := range s.byParty() {
		party := parties[place]
		member := Member{Party: party.ID, Name: party.Name}
		for _, seat := range seats {
			if seat.obstacle(party, now) == "" {
				member.Roles |= seat.role
				pending--
			}
		}
		if member.Roles != 0 {
			members = append(members, member)
		}
	}
	return members, pending
}
