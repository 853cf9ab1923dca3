package rpc

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzCallerOf(f *testing.F) {
	const prefix = "roster.project.v1.GetProjects."
	f.Add(prefix+"billing", "_INBOX_billing.x")
	f.Add(prefix+"billing", "_INBOX_billing-2.x")
	f.Add(prefix+"bill", "_INBOX_billing.x")
	f.Add(prefix+"billing", "_INBOX_billing.")
	f.Add(prefix+"billing.x", "_INBOX_billing.x.y")
	f.Add(prefix+"billing", prefix+"rosterctl")
	f.Add("roster.events.v1.ProjectChanged.billing", "_INBOX_billing.x")
	f.Add("billing", "_INBOX_billing.x")
	f.Fuzz(func(t *testing.T, subject, reply string) {
		subjectTokens, replyTokens := strings.Split(subject, "."), strings.Split(reply, ".")
		last := subjectTokens[len(subjectTokens)-1]
		sound := slices.Equal(subjectTokens, []string{"roster", "project", "v1", "GetProjects", last}) &&
			len(replyTokens) > 1 && replyTokens[0] == "_INBOX_"+last

		caller, ok := callerOf(prefix, subject, reply)
		require.Equal(t, sound, ok)
		if ok {
			require.Equal(t, last, caller)
		}
	})
}
