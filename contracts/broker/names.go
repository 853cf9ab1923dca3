// Package broker is how requests, replies and failures travel over NATS.
package broker

import "regexp"

// Service is the subject prefix under which a service answers.
type Service string

// The services.
const (
	ProjectService Service = "roster.project.v1"
	PartyService   Service = "roster.party.v1"
	SourceService  Service = "roster.source.v1"
)

// The suite's own broker users. Any other caller is configuration.
const (
	OwnerCaller    = "project-owner"
	WorkerCaller   = "source-worker"
	PartyCaller    = "party-stub"
	EdgeCaller     = "http-edge"
	OperatorCaller = "rosterctl"
)

// The streams, and the prefixes of their subjects.
const (
	EventStream  = "ROSTER_EVENTS"
	EventPrefix  = "roster.events.v1"
	NoticeStream = "ROSTER_NOTICES"
	NoticePrefix = "roster.notices.v1"
)

// Message headers. None of them proves who sent a message.
const (
	// ErrorHeader marks a reply as a failure and holds its code.
	ErrorHeader = "Roster-Error"
	// TimeoutHeader says how long the caller will wait, such as "250ms" or "2s".
	TimeoutHeader = "Roster-Timeout"
	// ContentTypeHeader set to JSONContentType makes both bodies JSON.
	ContentTypeHeader = "Content-Type"
	JSONContentType   = "application/json"
)

var callerPattern = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,62}$`)

// ValidCaller reports whether name can be a caller, and so one token of a subject.
func ValidCaller(name string) bool { return callerPattern.MatchString(name) }

// InboxPrefix is the value for nats.CustomInboxPrefix. The broker lets a caller listen nowhere else.
func InboxPrefix(caller string) string { return "_INBOX_" + caller }
