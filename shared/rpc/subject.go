package rpc

import (
	"strings"

	"roster.internal/contracts/broker"
)

// callerOf says who sent a request, unless answering it would reach somebody else. The broker vouches for the last
// token of the subject, but the reply subject is the sender's own choice. The broker limits both to 4 KiB together.
func callerOf(prefix, subject, reply string) (caller string, ok bool) {
	// A pull consumer can steer an event to our subscription. It then arrives with the event's subject.
	caller, ours := strings.CutPrefix(subject, prefix)
	inbox, _, hasMore := strings.Cut(reply, ".")
	return caller, ours && hasMore && inbox == broker.InboxPrefix(caller)
}
