package main

import (
	"time"

	"roster.internal/contracts/projectv1"
	"roster.internal/contracts/sourcev1"
)

const (
	// surveyShare is the part of the budget between a survey falling due and the Projects' own reads doing so.
	surveyShare = 0.3
	// requestsPerRead is the Project and one page of its team, twice.
	requestsPerRead = 4
)

// pace gives the requests a second that the worker can make, and the code of what holds it to that.
func pace(worker *sourcev1.DiagnoseResponse) (perSecond float64, limitedBy string) {
	if took := worker.GetRequestTime().AsDuration(); took > 0 {
		if bySpeed := float64(worker.GetConcurrency()) / took.Seconds(); bySpeed < worker.GetRateLimit() {
			return bySpeed, "provider_too_slow"
		}
	}
	return worker.GetRateLimit(), "rate_limit_too_low"
}

func timeFor(requests uint32, perSecond float64) time.Duration {
	return time.Duration(float64(requests) / perSecond * float64(time.Second))
}

// ofCapacity warns when renewal cannot keep within the freshness budget.
func (f *findings) ofCapacity(status *projectv1.GetStatusResponse, worker *sourcev1.DiagnoseResponse) {
	perSecond, limitedBy := pace(worker)
	if perSecond <= 0 {
		return
	}
	var (
		surveyRequests, readRequests uint32
		slowest                      time.Duration
	)
	for _, source := range enrolled(status) {
		switch survey := source.GetSurvey(); {
		case source.GetEnrolment().GetSource().GetInstance() != worker.GetInstance():
		case survey.GetFailure() != "":
			readRequests += requestsPerRead * states(source.GetProjects()).read()
		default:
			surveyRequests += survey.GetRequests()
			slowest = max(slowest, survey.GetTook().AsDuration())
		}
	}

	budget, requestTime := status.GetFreshnessBudget().AsDuration(), worker.GetRequestTime().AsDuration()
	allowed := time.Duration(surveyShare * float64(budget))
	switch {
	case timeFor(surveyRequests, perSecond) > allowed:
		f.add(warning, limitedBy, "A round of surveys takes %d requests, or %s at %.3g a second; a budget of %s allows %s",
			surveyRequests, roughly(timeFor(surveyRequests, perSecond)), perSecond, budget, roughly(allowed))
	case timeFor(readRequests, perSecond) > budget:
		f.add(warning, limitedBy, "Reading Projects one by one takes %d requests, or %s at %.3g a second; the budget is %s",
			readRequests, roughly(timeFor(readRequests, perSecond)), perSecond, budget)
	case slowest > allowed:
		// If waiting for Waldur accounts for under half of it, the survey was waiting for its turn.
		cause := pick(time.Duration(surveyRequests)*requestTime > slowest/2, "provider_too_slow", limitedBy)
		f.add(warning, cause, "The slowest survey took %s, at %s a request; a budget of %s allows %s",
			roughly(slowest), roughly(requestTime), budget, roughly(allowed))
	case requestsPerRead*requestTime > allowed:
		f.add(warning, "provider_too_slow", "One Project's read takes about %s; a budget of %s allows %s",
			roughly(requestsPerRead*requestTime), budget, roughly(allowed))
	case slowest > 0:
		f.add(fine, "capacity", "The slowest survey took %s of the %s that the budget allows", roughly(slowest), roughly(allowed))
	}
}
