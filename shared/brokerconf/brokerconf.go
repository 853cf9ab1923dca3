// Package brokerconf is the one definition of who may do what on the broker,
// rendered as nats-server configuration. The broker does not tell a subscriber
// who published, so these permissions are what makes the caller name at the end
// of a request's subject trustworthy.
package brokerconf

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"roster.internal/contracts/broker"
)

// SuiteUsers lists the users that every deployment has.
func SuiteUsers() []string {
	return []string{broker.OwnerCaller, broker.WorkerCaller, broker.PartyCaller, broker.EdgeCaller, broker.OperatorCaller}
}

// User is one login on the broker. Its name is its caller name.
type User struct {
	Name string
	// Password is a literal, a bcrypt hash, or $NAME for a variable in the
	// broker's environment.
	Password string
	// EventReader lets the user hear and replay the event stream.
	EventReader bool
}

// A frozen replica keeps its share of a queue group until the broker gives up
// on it, which with the server's defaults takes minutes.
const preamble = `# Roster's broker users and permissions. Generated: do not edit.
ping_interval: "2s"
ping_max: 2
`

// Render returns configuration for the given users. It says nothing of ports,
// storage, TLS or clustering: include it from a file that does.
func Render(users []User) (string, error) {
	if err := validate(users); err != nil {
		return "", err
	}
	var out strings.Builder
	out.WriteString(preamble + "authorization {\n  users: [\n")
	for _, user := range users {
		allowed := permissionsOf(user)
		fmt.Fprintf(&out, "    {\n      user: %s\n      password: %s\n      permissions {\n", Quote(user.Name), password(user))
		writeAllowList(&out, "publish", allowed.publish)
		writeAllowList(&out, "subscribe", allowed.subscribe)
		if allowed.replies {
			out.WriteString("        allow_responses: true\n")
		}
		out.WriteString("      }\n    }\n")
	}
	out.WriteString("  ]\n}\n")
	return out.String(), nil
}

// Quote makes text one string value in a nats-server configuration.
func Quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

func validate(users []User) error {
	if len(users) == 0 {
		return errors.New("no broker users: the broker would let anyone in")
	}
	var problems []error
	seen := make(map[string]bool, len(users))
	for _, user := range users {
		switch {
		case !broker.ValidCaller(user.Name):
			problems = append(problems, fmt.Errorf("broker user %q is not a valid caller name: use up to 63 lower-case letters, digits, - and _, starting with a letter", user.Name))
		case seen[user.Name]:
			problems = append(problems, fmt.Errorf("broker user %q is named twice", user.Name))
		case user.Password == "":
			problems = append(problems, fmt.Errorf("broker user %q has no password", user.Name))
		case strings.ContainsFunc(user.Password, unicode.IsControl):
			problems = append(problems, fmt.Errorf("the password of broker user %q holds a control character", user.Name))
		}
		seen[user.Name] = true
	}
	return errors.Join(problems...)
}

var environmentReference = regexp.MustCompile(`^\$[A-Za-z_][A-Za-z0-9_]*$`)

func password(user User) string {
	if environmentReference.MatchString(user.Password) {
		return user.Password
	}
	return Quote(user.Password)
}

func writeAllowList(out *strings.Builder, verb string, subjects []string) {
	fmt.Fprintf(out, "        %s { allow: [\n", verb)
	for _, subject := range subjects {
		fmt.Fprintf(out, "          %s\n", Quote(subject))
	}
	out.WriteString("        ] }\n")
}
