package waldur

import (
	"cmp"
	"net/http"

	"github.com/go-json-experiment/json"

	"roster.internal/source-worker/internal/source"
)

// webhook covers both shapes: an event hook's names are under context, an event consumer's at the top.
type webhook struct {
	EventType  string `json:"event_type"`
	ObjectType string `json:"object_type"`
	Granted    bool   `json:"granted"`
	webhookNames
	Context *webhookNames `json:"context"`
}

// webhookNames leaves out user_uuid, which in an event hook is whoever acted.
type webhookNames struct {
	ScopeType    string `json:"scope_type"`
	Scope        string `json:"scope_uuid"`
	Project      string `json:"project_uuid"`
	AffectedUser string `json:"affected_user_uuid"`
}

// ParseWebhook gives the identity that Waldur gave a delivery, if any, and what the delivery is about.
func ParseWebhook(header http.Header, body []byte) (identity string, hint source.Hint) {
	return header.Get("X-Waldur-Message-Id"), parseHint(body)
}

func parseHint(body []byte) source.Hint {
	var hook webhook
	if err := json.Unmarshal(body, &hook); err != nil {
		return source.Hint{Malformed: "the body is not a JSON webhook; the hook's content type must be json"}
	}
	names := *cmp.Or(hook.Context, &hook.webhookNames)
	event := hook.EventType
	if event == "" && hook.ObjectType == "user_role" {
		event = "role_updated"
	}

	switch event {
	case "role_granted", "role_revoked", "role_updated":
		early := event == "role_granted" || hook.Granted
		switch names.ScopeType {
		case "project":
			return projectHint(cmp.Or(names.Scope, names.Project), early)
		case "":
			return projectHint(cmp.Or(names.Project, names.Scope), early)
		}
	case "project_creation_succeeded":
		return projectHint(names.Project, true)
	case "project_update_succeeded", "project_deletion_succeeded", "project_deletion_triggered":
		return projectHint(names.Project, false)
	case "user_deactivated", "user_activated":
		if user, err := source.ParseID(names.AffectedUser); err == nil && !user.IsZero() {
			return source.Hint{User: user}
		}
		return source.Hint{Malformed: "a user event has no valid affected_user_uuid"}
	case "":
		if hook.ObjectType == "" {
			return source.Hint{Malformed: "the body has no event_type"}
		}
	}
	return source.Hint{}
}

func projectHint(id string, mayBeNew bool) source.Hint {
	if project, err := source.ParseID(id); err == nil && !project.IsZero() {
		return source.Hint{Project: project, MayBeNew: mayBeNew}
	}
	return source.Hint{Malformed: "a project or role event names no valid project"}
}
