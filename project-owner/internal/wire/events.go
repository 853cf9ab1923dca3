package wire

import (
	"fmt"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/eventsv1"
	"roster.internal/project-owner/internal/outbox"
	"roster.internal/project-owner/internal/project"
)

// Intents gives the messages that announce one step of a Project's authority. The compact one is always there, and last.
func Intents(event project.Event) ([]outbox.Intent, error) {
	head := &event.Head
	envelope := func(kind string) *eventsv1.Envelope {
		return &eventsv1.Envelope{
			EventId:           uuid.NewSHA1(uuid.UUID(head.ID), fmt.Appendf(nil, "%s/%d", kind, head.AuthorityRevision)).String(),
			ProjectId:         head.ID.String(),
			Revision:          uint64(head.Revision),
			AuthorityRevision: uint64(head.AuthorityRevision),
			OccurredAt:        Time(event.At),
		}
	}

	var messages []eventsv1.Event
	if event.Changed {
		messages = append(messages, &eventsv1.ProjectChanged{Envelope: envelope("material"), Project: View(head, event.Rows)})
	}
	if len(event.Affected) > 0 {
		access := &eventsv1.ProjectAccessChanged{Envelope: envelope("access")}
		for _, party := range event.Affected {
			access.PartyIds = append(access.PartyIds, party.String())
		}
		messages = append(messages, access)
	}
	messages = append(messages, &eventsv1.ProjectAuthorityChanged{
		Envelope: envelope("authority"), Authority: Authority(head, event.At), Cause: string(event.Cause),
	})

	intents := make([]outbox.Intent, len(messages))
	for i, message := range messages {
		body, err := proto.Marshal(message)
		if err != nil {
			return nil, fmt.Errorf("encode an event of project %s: %w", head.ID, err)
		}
		intents[i] = outbox.Intent{Project: head.ID, EventID: message.GetEnvelope().EventId, Subject: eventsv1.Subject(message), Body: body}
	}
	return intents, nil
}
