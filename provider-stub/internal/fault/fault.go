// Package fault decides which requests to the Waldur API go wrong, and how.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"roster.internal/provider-stub/internal/world"
)

// Endpoint names a kind of request.
type Endpoint string

// The endpoints of the Waldur API.
const (
	Me              Endpoint = "me"
	Version         Endpoint = "version"
	Roles           Endpoint = "roles"
	Projects        Endpoint = "projects"
	Project         Endpoint = "project"
	ListUsers       Endpoint = "list_users"
	CustomerUsers   Endpoint = "customer_users"
	UserPermissions Endpoint = "user_permissions"
	Invitations     Endpoint = "invitations"
)

// Endpoints lists every Endpoint.
var Endpoints = []Endpoint{Me, Version, Roles, Projects, Project, ListUsers, CustomerUsers, UserPermissions, Invitations}

// Kind names a way of going wrong.
type Kind string

// The kinds of fault. docs/provider-stub.md says what each does.
const (
	Status          Kind = "status"
	Outage          Kind = "outage"
	Delay           Kind = "delay"
	Cut             Kind = "cut"
	Corrupt         Kind = "corrupt"
	Truncated       Kind = "truncated"
	Endless         Kind = "endless"
	Unstable        Kind = "unstable"
	RepeatRow       Kind = "repeat_row"
	VanishingPage   Kind = "vanishing_page"
	ForeignLink     Kind = "foreign_link"
	ForeignProject  Kind = "foreign_project"
	ForeignCustomer Kind = "foreign_customer"
	OmitField       Kind = "omit_field"
	SetField        Kind = "set_field"
)

var kinds = []Kind{
	Status, Outage, Delay, Cut, Corrupt, Truncated, Endless, Unstable, RepeatRow,
	VanishingPage, ForeignLink, ForeignProject, ForeignCustomer, OmitField, SetField,
}

const (
	maxRules = 1000
	maxCount = 1_000_000_000
	// MaxWait bounds a delay, and how long an endless body lasts.
	MaxWait = 10 * time.Minute
)

// Request is what a rule can select by. In a rule, a zero field matches anything.
type Request struct {
	Endpoint Endpoint
	Project  world.ID
	Page     int
}

// Rule makes matching requests fail.
type Rule struct {
	Kind  Kind
	Match Request
	After int // matching requests to let through first
	Times int // zero: until cleared

	Status     int
	RetryAfter string
	Delay      time.Duration
	Origin     string // of foreign links
	Field      string
	Value      []byte // JSON

	// The Set fills in the rest.
	ID      int
	Hits    int
	Cleared chan struct{}
}

func (r *Rule) check() error {
	invalid := func(format string, args ...any) error {
		return fmt.Errorf("%w: %s", world.ErrInvalid, fmt.Sprintf(format, args...))
	}
	switch {
	case !slices.Contains(kinds, r.Kind):
		return invalid("kind must be one of %v", kinds)
	case r.Match.Endpoint != "" && !slices.Contains(Endpoints, r.Match.Endpoint):
		return invalid("endpoint must be one of %v", Endpoints)
	case r.Kind == Status && (r.Status < 400 || r.Status > 599):
		return invalid("status must be from 400 to 599")
	case r.Kind == Delay && (r.Delay <= 0 || r.Delay > MaxWait):
		return invalid("delay must be positive and at most %s", MaxWait)
	case (r.Kind == OmitField || r.Kind == SetField) && r.Field == "":
		return invalid("field is required")
	case r.Kind == SetField && len(r.Value) == 0:
		return invalid("value is required")
	}
	return errors.Join(
		world.CheckRange("page", r.Match.Page, 0, maxCount),
		world.CheckRange("after", r.After, 0, maxCount),
		world.CheckRange("times", r.Times, 0, maxCount),
	)
}

func (r *Rule) matches(request Request) bool {
	// A team that keeps changing does so in the customer's list of users too.
	anyProject := r.Match.Project.IsZero() || r.Kind == Unstable && request.Endpoint == CustomerUsers
	return (r.Match.Endpoint == "" || r.Match.Endpoint == request.Endpoint) &&
		(anyProject || r.Match.Project == request.Project) &&
		(r.Match.Page == 0 || r.Match.Page == request.Page)
}

// Set holds the rules in force. Its zero value has none.
type Set struct {
	mu     sync.Mutex
	rules  []*Rule
	lastID int
}

// Add puts a rule in force and returns its ID.
func (s *Set) Add(rule Rule) (int, error) {
	if err := rule.check(); err != nil {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.rules) == maxRules {
		return 0, fmt.Errorf("%w: there are %d faults already; clear some", world.ErrConflict, maxRules)
	}
	s.lastID++
	rule.ID, rule.Cleared = s.lastID, make(chan struct{})
	s.rules = append(s.rules, &rule)
	return rule.ID, nil
}

// Clear drops the rules that pass the test, releases the requests they hold, and counts them.
func (s *Set) Clear(which func(id int) bool) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.rules)
	s.rules = slices.DeleteFunc(s.rules, func(r *Rule) bool {
		drop := which(r.ID)
		if drop {
			close(r.Cleared)
		}
		return drop
	})
	return before - len(s.rules)
}

// Rules returns copies of all rules, spent ones included.
func (s *Set) Rules() []Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	rules := make([]Rule, len(s.rules))
	for i, r := range s.rules {
		rules[i] = *r
	}
	return rules
}

// Strike counts a request against the rules and returns those that hit it, the oldest of each kind.
func (s *Set) Strike(request Request) map[Kind]*Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	hits := map[Kind]*Rule{}
	for _, r := range s.rules {
		switch {
		case !r.matches(request), hits[r.Kind] != nil, r.Times > 0 && r.Hits == r.Times:
		case r.After > 0:
			r.After--
		default:
			r.Hits++
			hits[r.Kind] = new(*r)
		}
	}
	return hits
}
