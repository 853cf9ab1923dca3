package brokerconf

import "roster.internal/contracts/broker"

const (
	eventSubjects  = broker.EventPrefix + ".>"
	noticeSubjects = broker.NoticePrefix + ".>"
)

// permissions are allow lists: whatever they do not name is refused.
type permissions struct {
	publish, subscribe []string
	// replies lets the user answer, once, each request that it was handed.
	replies bool
}

func permissionsOf(user User) permissions {
	p := permissions{subscribe: []string{broker.InboxPrefix(user.Name) + ".>"}}
	for _, service := range []broker.Service{broker.ProjectService, broker.PartyService, broker.SourceService} {
		p.publish = append(p.publish, string(service)+".*."+user.Name)
	}
	switch user.Name {
	case broker.OwnerCaller:
		p.serve(broker.ProjectService)
		p.keepStream(broker.EventStream, eventSubjects)
	case broker.WorkerCaller:
		p.serve(broker.SourceService)
		p.keepStream(broker.NoticeStream, noticeSubjects)
		p.consume(broker.NoticeStream)
	case broker.PartyCaller:
		p.serve(broker.PartyService)
	}
	if user.EventReader {
		p.subscribe = append(p.subscribe, eventSubjects)
		p.publish = append(p.publish, "$JS.API.STREAM.INFO."+broker.EventStream)
		p.consume(broker.EventStream)
	}
	return p
}

func (p *permissions) serve(service broker.Service) {
	p.subscribe = append(p.subscribe, string(service)+".>")
	p.replies = true
}

func (p *permissions) keepStream(stream, subjects string) {
	p.publish = append(p.publish,
		subjects,
		"$JS.API.STREAM.CREATE."+stream,
		"$JS.API.STREAM.UPDATE."+stream,
		"$JS.API.STREAM.INFO."+stream,
	)
}

func (p *permissions) consume(stream string) {
	p.publish = append(p.publish,
		"$JS.API.CONSUMER.CREATE."+stream,
		"$JS.API.CONSUMER.CREATE."+stream+".>",
		"$JS.API.CONSUMER.INFO."+stream+".*",
		"$JS.API.CONSUMER.DELETE."+stream+".*",
		"$JS.API.CONSUMER.MSG.NEXT."+stream+".*",
		"$JS.ACK."+stream+".>",
		// The longer form of an acknowledgement starts with the JetStream domain,
		// "_" for none. A wildcard there would match another stream's short form.
		"$JS.ACK._.*."+stream+".>",
	)
}
