package party

// State is where a provider user's binding stands.
type State string

// The states. Only Established names a Party.
const (
	Established State = "established"
	Unmatched   State = "unmatched"
	Ambiguous   State = "ambiguous"
	Revoked     State = "revoked"
)

// Binding identifies one provider user's binding at one revision.
type Binding struct{ ID, Revision uint64 }

// Instance is one installation of a provider. Usernames are unique within it, but only at any one time.
type Instance struct{ Provider, Name string }

// UserKey names a provider user for good.
type UserKey struct {
	Instance Instance
	UserID   string
}

// Report is a provider user as a read of the provider showed it.
type Report struct {
	UserKey
	Username string
}

// User is a provider user and its binding.
type User struct {
	Report
	Binding Binding
	State   State
	// Party is set while the binding is established, and stays on record while it is revoked.
	Party ID
	// MatchName is the username that the binding was established under, or else the present one.
	MatchName string
}

// Match decides the bindings of the users that share a MatchName, given the Parties that claim that name.
// It gives the users that change.
//
// A renamed user who loses its binding gets its present username as MatchName, and is to be matched again under that.
func Match(claimants []ID, users []User) []User {
	contenders := map[Instance]int{}
	for _, user := range users {
		if user.State != Revoked {
			contenders[user.Instance]++
		}
	}

	var changed []User
	for _, user := range users {
		next := user
		switch {
		case user.State == Revoked:
		case len(claimants) == 0:
			next = user.unbound(Unmatched)
		case len(claimants) > 1:
			next = user.unbound(Ambiguous)
		case user.State == Established && user.Party == claimants[0]:
			// Pinned: neither a rename nor a namesake moves it.
		case user.MatchName != user.Username || contenders[user.Instance] > 1:
			next = user.unbound(Ambiguous)
		default:
			next.State, next.Party = Established, claimants[0]
		}
		if next.Party != user.Party {
			next.Binding.Revision++
		}
		if next != user {
			changed = append(changed, next)
		}
	}
	return changed
}

// WithRevoked revokes the binding or lifts that. Lifting forgets the Party, so the user is matched afresh.
func (u User) WithRevoked(revoked bool) User {
	if revoked == (u.State == Revoked) {
		return u
	}
	u.Binding.Revision++
	if !revoked {
		return u.unbound(Unmatched)
	}
	u.State, u.MatchName = Revoked, u.Username
	return u
}

func (u User) unbound(state State) User {
	u.State, u.Party, u.MatchName = state, ID{}, u.Username
	return u
}
