package stack

import (
	"fmt"
	"regexp"
	"strings"

	"roster.internal/contracts/broker"
)

// EnvFile is the path of the KEY=value lines that say how to reach the stack. The
// file exists only while the stack is up.
func (s *Stack) EnvFile() string { return s.path("env") }

func (s *Stack) writeEnvFile() error {
	var content strings.Builder
	set := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&content, "%s=%s\n", name, ShellWord(value))
		}
	}
	set("EDGE_URL", s.EdgeURL)
	set("NATS_URL", s.NATSURL)
	set("NATS_USER", DemoCaller)
	set("NATS_PASSWORD", s.Passwords[DemoCaller])
	set("NOTICE_URL", s.NoticeURLs[0])
	set("WALDUR_INSTANCE", s.Instance)
	set("STUB_URL", s.StubURL)
	set("STUB_TOKEN", s.StubToken)
	set("ROSTERCTL_NATS_URL", s.NATSURL)
	set("ROSTERCTL_NATS_USER", broker.OperatorCaller)
	set("ROSTERCTL_NATS_PASSWORD", s.Passwords[broker.OperatorCaller])
	for _, caller := range s.options.Callers {
		if caller != DemoCaller {
			set(PasswordVariable(caller), s.Passwords[caller])
		}
	}
	return writePrivate(s.EnvFile(), content.String())
}

// PasswordVariable names the environment variable for a broker user's password.
func PasswordVariable(caller string) string {
	return "NATS_PASSWORD_" + strings.ToUpper(strings.ReplaceAll(caller, "-", "_"))
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWord quotes text for a POSIX shell, if it needs that.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
