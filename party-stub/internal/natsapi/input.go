package natsapi

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"roster.internal/contracts/broker"
	"roster.internal/party-stub/internal/party"
)

// The limits on input, in bytes. Together they keep every key within what PostgreSQL can index.
const (
	maxIssuer   = 1024
	maxSubject  = 1024
	maxClaims   = 64
	maxClaim    = 1024
	maxProvider = 64
	maxInstance = 1024
	maxUserID   = 255
	maxUsername = 1024
)

func invalid(format string, args ...any) error {
	return broker.Errorf(broker.InvalidArgument, format, args...)
}

func parseID(text string) (party.ID, error) {
	id, err := uuid.Parse(text)
	// Parse skips the braces around a UUID unseen.
	if err != nil || !utf8.ValidString(text) {
		return party.ID{}, invalid("party_id %.64q is not a UUID", text)
	}
	return party.ID(id), nil
}

// storable refuses what the database would. Writes share transactions, so one request must not be able to fail one.
func storable(field, value string, limit int) error {
	switch {
	case len(value) > limit:
		return invalid("%s is over %d bytes", field, limit)
	case strings.Contains(value, "\x00"):
		return invalid("%s holds a NUL character", field)
	case !utf8.ValidString(value):
		return invalid("%s is not UTF-8", field)
	}
	return nil
}

func required(field, value string, limit int) error {
	if value == "" {
		return invalid("%s is required", field)
	}
	return storable(field, value, limit)
}

func userKey(provider, instance, userID string) (party.UserKey, error) {
	return party.UserKey{Instance: party.Instance{Provider: provider, Name: instance}, UserID: userID}, cmp.Or(
		required("provider", provider, maxProvider),
		required("instance", instance, maxInstance),
		required("user_id", userID, maxUserID),
	)
}

func checkClaims(claims map[string]string) error {
	if len(claims) > maxClaims {
		return invalid("more than %d claims", maxClaims)
	}
	for name, value := range claims {
		if len(value) > maxClaim {
			return invalid("the claim %.64q is over %d bytes", name, maxClaim)
		}
	}
	return nil
}
