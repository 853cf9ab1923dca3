package world

import (
	"errors"
	"fmt"
)

// SetActive deactivates a user, which hides their grants without revoking them, or undoes that.
func SetActive(username string, active bool) Command {
	return func(s *State, now Instant) (Plan, error) {
		u, err := s.User(username)
		if err != nil {
			return Plan{}, err
		}
		event := Event{Type: UserDeactivated, At: now, User: u.ID, Username: username}
		if active {
			event.Type = UserActivated
		}
		return Plan{[]Event{event}, func() { s.editUser(u, func() { u.Deactivated = !active }) }}, nil
	}
}

// RenameUser changes a username under the same UUID. Whoever takes the old name gets another UUID.
func RenameUser(username, newUsername string) Command {
	return func(s *State, now Instant) (Plan, error) {
		u, err := s.User(username)
		if err = errors.Join(err, checkText("new_username", newUsername)); err != nil {
			return Plan{}, err
		}
		if s.usernames[newUsername] != nil {
			return Plan{}, fmt.Errorf("%w: the new username is taken", ErrConflict)
		}
		return Plan{[]Event{{Type: UserUpdated, At: now, User: u.ID, Username: newUsername}}, func() {
			s.editUser(u, func() { u.Username = newUsername })
			delete(s.usernames, username)
			s.usernames[newUsername] = u
			s.renamed[u.ID] = true
		}}, nil
	}
}

// editUser changes something that the indexes depend on.
func (s *State) editUser(u *User, change func()) {
	for _, c := range s.Customers {
		c.users.Delete(u)
	}
	change()
	for _, c := range s.Customers {
		c.indexUser(u)
	}
}
