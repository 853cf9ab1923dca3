package natsapi

import (
	"cmp"

	"github.com/google/uuid"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/project"
)

// The getters that several requests have in common.
type (
	sessionRequest interface {
		GetPartyId() string
		GetAuthVersion() uint64
	}
	projectRequest interface{ GetProjectId() string }
	guardedRequest interface {
		sessionRequest
		projectRequest
	}
	pageRequest interface {
		GetLimit() uint32
		GetCursor() string
	}
	instanceRequest interface {
		GetProvider() string
		GetInstance() string
	}
)

// pageSize is the default and the largest limit of a kind of list.
type pageSize struct{ usual, most int }

func parseProjectID(request projectRequest) (project.ID, error) {
	return project.ParseUUID[project.ID]("project_id", request.GetProjectId())
}

func parseSession(request sessionRequest) (access.Session, error) {
	party, err := project.ParseUUID[project.PartyID]("party_id", request.GetPartyId())
	if err == nil && request.GetAuthVersion() == 0 {
		err = project.Errorf(project.Invalid, "auth_version is required")
	}
	return access.Session{Party: party, AuthVersion: request.GetAuthVersion()}, err
}

func parseGuarded(request guardedRequest) (access.Session, project.ID, error) {
	session, sessionErr := parseSession(request)
	id, idErr := parseProjectID(request)
	return session, id, cmp.Or(idErr, sessionErr)
}

func (size pageSize) parseLimit(limit uint32) (int, error) {
	if int(limit) > size.most {
		return 0, project.Errorf(project.Invalid, "limit must be at most %d", size.most)
	}
	return cmp.Or(int(limit), size.usual), nil
}

// parse reads a page whose cursor is the last Project of the page before.
func (size pageSize) parse(request pageRequest) (after project.ID, limit int, err error) {
	if cursor := request.GetCursor(); cursor != "" {
		if after, err = project.ParseUUID[project.ID]("cursor", cursor); err != nil {
			return after, 0, errBadCursor
		}
	}
	limit, err = size.parseLimit(request.GetLimit())
	return after, limit, err
}

var errBadCursor = project.Errorf(project.Invalid, "cursor must be the next_cursor of an earlier page")

// textOrEmpty leaves a zero id unset.
func textOrEmpty[T ~[16]byte](id T) string {
	if id == (T{}) {
		return ""
	}
	return uuid.UUID(id).String()
}

// cutPage takes the result of asking for one more than limit.
func cutPage[T any](items []T, limit int, cursor func(T) string) (page []T, next string) {
	if len(items) <= limit {
		return items, ""
	}
	return items[:limit], cursor(items[limit-1])
}

func parseInstance(request instanceRequest) (project.Instance, error) {
	instance := project.Instance{Provider: request.GetProvider(), Name: request.GetInstance()}
	return instance, instance.Check()
}

func parseSource(message *projectv1.Source) (project.Source, error) {
	source := project.Source{Provider: message.GetProvider(), Instance: message.GetInstance(), Scope: message.GetScope()}
	return source, source.Check()
}

// parseEach reads a list of at most most items.
func parseEach[M, T any](field string, messages []M, most int, parse func(M) (T, error)) ([]T, error) {
	if len(messages) > most {
		return nil, project.Errorf(project.Invalid, "%s must hold at most %d items", field, most)
	}
	values := make([]T, len(messages))
	for i, message := range messages {
		var err error
		if values[i], err = parse(message); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func each[T, M any](values []T, convert func(T) M) []M {
	messages := make([]M, len(values))
	for i, value := range values {
		messages[i] = convert(value)
	}
	return messages
}

// together is each for a long reply on a hot path. It allocates the room for all the messages at once.
func together[T, Room, M any](values []T, convert func(*T, *Room) M) []M {
	rooms, messages := make([]Room, len(values)), make([]M, len(values))
	for i := range values {
		messages[i] = convert(&values[i], &rooms[i])
	}
	return messages
}
