// Package eventsv1 is what the project owner publishes when a Project changes.
package eventsv1

import (
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
)

// Event is any of the three events.
type Event interface {
	proto.Message
	GetEnvelope() *Envelope
}

// Subject is where an event is published: roster.events.v1.<Event>.<project_id>.
func Subject(event Event) string {
	return broker.EventPrefix + "." + string(proto.MessageName(event).Name()) + "." + event.GetEnvelope().GetProjectId()
}
