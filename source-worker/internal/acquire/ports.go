package acquire

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"roster.internal/source-worker/internal/source"
)

// Provider is where Projects come from. Its errors wrap the sentinels of package source.
// Any of its reads may leave things out without saying so, unless CheckReach succeeds afterwards.
type Provider interface {
	// Project reads a Project in whatever scope it is.
	Project(ctx context.Context, job *source.Job, id source.ID) (source.Project, error)
	// Team reads every grant on a Project.
	Team(ctx context.Context, job *source.Job, id source.ID) ([]source.Grant, error)
	// Projects lists every Project of a scope that is not removed.
	Projects(ctx context.Context, job *source.Job, scope source.ID) ([]source.Project, error)
	// Members calls each once for each of the scope's users, one call at a time. While they change it may miss a few.
	Members(ctx context.Context, job *source.Job, scope source.ID, each func(source.User, []source.Holding)) error
	// Invitations reads the pending invitations that expire after a time, and derives their ids within namespace.
	Invitations(ctx context.Context, job *source.Job, project source.Project, namespace uuid.UUID, after time.Time) ([]source.Invitation, error)
	// CheckReach gives ErrWeakened unless the token sees all of something in a scope, and ErrNotFound if there is
	// no such scope. With a zero scope it checks only that the token is accepted.
	CheckReach(ctx context.Context, job *source.Job, scope source.ID, reach source.Reach) error
	// TokenVersion changes when the token is replaced.
	TokenVersion() uint64
}

// Owner keeps all durable state. Every call is safe to repeat. One that gives neither ErrClaimLost nor ErrRefused
// may have been carried out, and merits a retry.
type Owner interface {
	// Enrol enrols a scope if it is new, and makes its survey due.
	Enrol(ctx context.Context, scope source.ID) error
	// ClaimReads also gives the enrolled scopes, when it gives any claim.
	ClaimReads(ctx context.Context, limit int, urgentOnly bool) (claims []Claim, enrolled []source.ID, err error)
	// ClaimSurvey gives nil when none is due.
	ClaimSurvey(ctx context.Context) (claim *Claim, sweep bool, err error)
	ExtendClaims(ctx context.Context, claims []Claim) (lostTokens []string, err error)
	RecordRead(ctx context.Context, claim Claim, result Result) (outcome string, err error)
	RecordInventory(ctx context.Context, claim Claim, projects []source.ID) error
	ConfirmSweep(ctx context.Context, claim Claim, observations []Observation) error
	FinishSurvey(ctx context.Context, claim Claim, result Result, requests uint32) error
}

// The owner's final answers.
var (
	ErrClaimLost = errors.New("the claim has expired or been superseded")
	ErrRefused   = errors.New("the owner refuses the request")
)

// Parties says who a provider's users are.
type Parties interface {
	// Resolve gives one Binding for each of at most MaxResolve different users. With none it checks the service.
	Resolve(ctx context.Context, users []source.User) ([]source.Binding, error)
}

// MaxResolve is the most users in one call of Parties.Resolve.
const MaxResolve = 1000

// Claim is the right to read one Project, or to survey one scope, and record that once.
type Claim struct {
	Token                string
	Scope                source.ID
	Generation, Sequence uint64
	Lease                time.Duration

	// The rest is zero in a claim on a scope.
	ProjectID        string
	External         source.ID
	ExpectedRevision uint64
	Urgent           bool
}

// Observation is what a complete, stable read of a Project showed.
type Observation struct {
	source.Project
	Rows []Row
	At   time.Time
}

// Row is a grant with its user's binding.
type Row struct {
	User source.ID
	source.Terms
	Binding source.Binding
}

// Result is how a claim ended. At most one field is set; none is for a survey that succeeded.
type Result struct {
	Observation *Observation
	// Failure counts against the retry budget.
	Failure Failure
	// Released does not.
	Released bool
}

// Failure is a redacted reason, as the owner keeps it.
type Failure string

// The failures.
const (
	SourceNotFound  Failure = "source_not_found"
	SourceDenied    Failure = "source_denied"
	SourceError     Failure = "source_error"
	SourceMalformed Failure = "source_malformed"
	SourceUnstable  Failure = "source_unstable"
	ForeignScope    Failure = "foreign_scope"
	TooManyMembers  Failure = "too_many_members"
	PartyError      Failure = "party_error"
)

var errParty = errors.New("the Party service gave no answer")

// FailureOf redacts an error.
func FailureOf(err error) Failure {
	switch {
	case errors.Is(err, errParty):
		return PartyError
	case errors.Is(err, source.ErrNotFound):
		return SourceNotFound
	case errors.Is(err, source.ErrDenied), errors.Is(err, source.ErrWeakened), errors.Is(err, source.ErrRejected):
		return SourceDenied
	case errors.Is(err, source.ErrMalformed), errors.Is(err, ErrRefused):
		return SourceMalformed
	case errors.Is(err, source.ErrUnstable):
		return SourceUnstable
	case errors.Is(err, source.ErrForeign):
		return ForeignScope
	case errors.Is(err, source.ErrTooMany):
		return TooManyMembers
	default:
		return SourceError
	}
}
