package project

import (
	"cmp"
	"time"
)

// Instance is one deployment of a provider.
type Instance struct {
	Provider, Name string
}

// Check refuses an instance that cannot be stored.
func (i Instance) Check() error {
	return cmp.Or(CheckLabel("provider", i.Provider), CheckLabel("instance", i.Name))
}

// Source is one scope of an instance.
type Source struct {
	Provider, Instance, Scope string
}

// Deployment gives the instance that the source belongs to.
func (s Source) Deployment() Instance { return Instance{Provider: s.Provider, Name: s.Instance} }

// Source gives one of the instance's scopes.
func (i Instance) Source(scope string) Source {
	return Source{Provider: i.Provider, Instance: i.Name, Scope: scope}
}

// Check refuses a source that cannot be stored.
func (s Source) Check() error { return cmp.Or(s.Deployment().Check(), CheckLabel("scope", s.Scope)) }

// Enrolment is the standing of a source. Each of its Projects holds a copy.
type Enrolment struct {
	Source     Source
	Generation Generation
	Withdrawn  bool
}

// ManagedSource is an enrolled source with the state of its surveys. A survey is an inventory followed by a sweep.
type ManagedSource struct {
	Enrolment
	Label string
	// Since is the place in order of the present generation.
	Since Sequence
	// Restored means that the source came out of a backup, and its Projects have yet to be recovered.
	Restored bool

	Lease       Lease
	SurveyDueAt time.Time
	LastSurvey  Survey
}

// Survey is how a survey ended.
type Survey struct {
	FinishedAt time.Time
	Took       time.Duration
	Requests   uint32
	Failure    Failure
}

// Amend changes the enrolment, which fences the claims and the evidence of the generation before.
// An empty label keeps the present one. It reports whether anything changed.
func (s *ManagedSource) Amend(label string, withdrawn bool, sequence Sequence, now time.Time) bool {
	label = cmp.Or(label, s.Label)
	if s.Generation > 0 && label == s.Label && withdrawn == s.Withdrawn {
		return false
	}
	s.Label, s.Withdrawn, s.Since = label, withdrawn, sequence
	s.Generation++
	s.Resurvey(sequence, now)
	return true
}

// Resurvey drops any survey under way and makes another due.
func (s *ManagedSource) Resurvey(sequence Sequence, now time.Time) {
	s.Lease.supersede(sequence)
	s.SurveyDueAt = now
}

// Claim starts a survey.
func (s *ManagedSource) Claim(sequence Sequence, now time.Time) Claim {
	s.Lease = newLease(sequence, now)
	return Claim{Token: s.Lease.Token, Source: s.Source, Generation: s.Generation, Sequence: sequence}
}

// Admits reports whether the claim still holds.
func (s *ManagedSource) Admits(claim Claim, now time.Time) bool {
	return s.Lease.admits(claim, now) && claim.Generation == s.Generation && !s.Restored
}

// Release ends a survey that did not get to run. It stays due.
func (s *ManagedSource) Release() { s.Lease.end() }

// Finish ends a survey, and reports whether the Projects that it did not confirm need reads of their own now.
// After one failure they do not: a second survey is far cheaper, and there is time for it.
func (s *ManagedSource) Finish(failure Failure, requests uint32, budget Budget, now time.Time) (readTheRest bool) {
	retry := failure != "" && s.LastSurvey.Failure == ""
	s.LastSurvey = Survey{FinishedAt: now, Took: now.Sub(s.Lease.ClaimedAt), Requests: requests, Failure: failure}
	s.SurveyDueAt = s.Lease.ClaimedAt.Add(budget.surveyInterval())
	if retry {
		s.SurveyDueAt = now.Add(budget.surveyRetry())
	}
	s.Lease.end()
	return !retry
}
