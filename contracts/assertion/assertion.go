// Package assertion mints and verifies the signed statements with which an enrolled gateway reads for a Party.
//
// An assertion is a JWT, sent as "Authorization: Bearer". It is good for one request.
package assertion

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/uuid"
)

const (
	// Type is the typ header. It keeps other tokens signed with the same key from passing as assertions.
	Type = "roster-assertion+jwt"
	// MaxLife is the longest time from iat to exp.
	MaxLife = time.Minute
	// MaxSkew is how far a gateway's clock may be ahead of the edge's.
	MaxSkew = 2 * time.Second
	// MaxBytes is the length of the longest assertion.
	MaxBytes = 2048

	maxIDBytes = 128
)

// Operation is an operationId of the OpenAPI document.
type Operation string

// The operations that take an assertion.
const (
	ListMyProjects         Operation = "listMyProjects"
	GetProject             Operation = "getProject"
	GetProjectMembers      Operation = "getProjectMembers"
	ListProjectInvitations Operation = "listProjectInvitations"
)

// Request is the one request that an assertion is good for.
type Request struct {
	// Audience is the edge's public origin, such as https://roster.example.org.
	Audience  string
	Operation Operation
	// ProjectID is empty for ListMyProjects.
	ProjectID string
}

// Party is whom the gateway acts for.
type Party struct {
	ID          string
	AuthVersion uint64
}

type claims struct {
	jwt.Claims
	Operation   Operation `json:"operation"`
	ProjectID   string    `json:"project_id,omitempty"`
	AuthVersion uint64    `json:"auth_version"`
}

// validate checks what needs neither a clock nor the request.
func (c claims) validate() error {
	switch c.Operation {
	case ListMyProjects:
		if c.ProjectID != "" {
			return fmt.Errorf("%s takes no project_id", c.Operation)
		}
	case GetProject, GetProjectMembers, ListProjectInvitations:
		if !isCanonicalUUID(c.ProjectID) {
			return errors.New("project_id is not a lower-case UUID with hyphens")
		}
	default:
		return errors.New("the operation takes no assertions")
	}
	switch {
	case len(c.Audience) != 1 || c.Audience[0] == "":
		return errors.New("aud must name one audience")
	case !isCanonicalUUID(c.Subject):
		return errors.New("sub, the Party's id, is not a lower-case UUID with hyphens")
	case c.AuthVersion == 0:
		return errors.New("auth_version is missing")
	case c.ID == "" || len(c.ID) > maxIDBytes:
		return fmt.Errorf("jti must have 1 to %d bytes", maxIDBytes)
	case c.IssuedAt == nil || c.Expiry == nil:
		return errors.New("iat or exp is missing")
	}
	if life := c.Expiry.Time().Sub(c.IssuedAt.Time()); life <= 0 || life > MaxLife {
		return fmt.Errorf("exp must be after iat, by %.0f seconds at most", MaxLife.Seconds())
	}
	return nil
}

func isCanonicalUUID(text string) bool {
	id, err := uuid.Parse(text)
	return err == nil && id.String() == text
}

// gatewayOf names the owner of a key, whose id is "gateway" or "gateway/label".
func gatewayOf(keyID string) string {
	gateway, _, _ := strings.Cut(keyID, "/")
	return gateway
}
