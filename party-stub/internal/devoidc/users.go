package devoidc

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxText is the longest subject that OpenID Connect allows. Names and nonces get the same.
const maxText = 255

// User is someone to sign in as. An empty Name leaves the name claim out.
type User struct{ Subject, Name string }

// Users are the people that the page offers.
type Users []User

// UnmarshalText reads "alice=Alice Archer,bob,carol=". A bare subject gets a derived name, and "carol=" none at all.
func (u *Users) UnmarshalText(text []byte) error {
	*u = nil
	for entry := range strings.SplitSeq(string(text), ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		subject, name, named := strings.Cut(entry, "=")
		user := User{Subject: strings.TrimSpace(subject), Name: strings.TrimSpace(name)}
		if user.Subject == "" || !plain(user.Subject) || !plain(user.Name) {
			return fmt.Errorf("%.64q is not subject=Name, each of up to %d bytes", entry, maxText)
		}
		if !named {
			user.Name = deriveName(user.Subject)
		}
		*u = append(*u, user)
	}
	return nil
}

func (u Users) nameOf(subject string) string {
	for _, user := range u {
		if user.Subject == subject {
			return user.Name
		}
	}
	return deriveName(subject)
}

// deriveName turns jane.doe@example.org into Jane Doe.
func deriveName(subject string) string {
	local, _, _ := strings.Cut(subject, "@")
	words := strings.FieldsFunc(local, func(r rune) bool { return strings.ContainsRune(" ._-", r) })
	for i, word := range words {
		first, size := utf8.DecodeRuneInString(word)
		words[i] = string(unicode.ToTitle(first)) + word[size:]
	}
	return strings.Join(words, " ")
}

func plain(text string) bool {
	return len(text) <= maxText && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
