// Package waldur serves the part of Waldur's API that Roster reads, with Waldur's pitfalls.
package waldur

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/jonboulle/clockwork"

	"roster.internal/provider-stub/internal/fault"
	"roster.internal/provider-stub/internal/world"
)

// Release is the version of Waldur that is imitated.
type Release string

// The releases between which the answers differ. They sort as text.
const (
	Release7  Release = "7.0.7"
	Release80 Release = "8.0.5"
	Release81 Release = "8.1.4"
)

// API answers requests under /api/.
type API struct {
	Tokens *Tokens
	Faults fault.Set

	world    *world.World
	clock    clockwork.Clock
	release  atomic.Value
	requests map[fault.Endpoint]*atomic.Int64
}

// New returns an API that imitates the newest release.
func New(w *world.World, tokens *Tokens, clock clockwork.Clock) *API {
	api := &API{Tokens: tokens, world: w, clock: clock, requests: map[fault.Endpoint]*atomic.Int64{}}
	api.release.Store(Release81)
	for _, endpoint := range fault.Endpoints {
		api.requests[endpoint] = new(atomic.Int64)
	}
	return api
}

// Register adds the API's routes.
func (api *API) Register(mux *http.ServeMux) {
	route := func(path string, endpoint fault.Endpoint, answer func(*exchange)) {
		mux.HandleFunc("GET /api/"+path+"/{$}", func(w http.ResponseWriter, r *http.Request) { api.serve(w, r, endpoint, answer) })
	}
	route("users/me", fault.Me, me)
	route("version", fault.Version, version)
	route("roles", fault.Roles, roles)
	route("projects", fault.Projects, projects)
	route("projects/{project}", fault.Project, project)
	route("projects/{project}/list_users", fault.ListUsers, listUsers)
	route("customers/{customer}/users", fault.CustomerUsers, customerUsers)
	route("user-permissions", fault.UserPermissions, userPermissions)
	route("user-invitations", fault.Invitations, invitations)
}

// SetRelease chooses the release to imitate.
func (api *API) SetRelease(release Release) error {
	if known := []Release{Release7, Release80, Release81}; !slices.Contains(known, release) {
		return fmt.Errorf("%w: version must be one of %v", world.ErrInvalid, known)
	}
	api.release.Store(release)
	return nil
}

// Requests counts the requests to each endpoint, failed ones too, and can restart the count.
func (api *API) Requests(reset bool) map[fault.Endpoint]int64 {
	counts := map[fault.Endpoint]int64{}
	for endpoint, count := range api.requests {
		if reset {
			counts[endpoint] = count.Swap(0)
		} else {
			counts[endpoint] = count.Load()
		}
	}
	return counts
}

// exchange is one request with its answer. The answer is built in memory while the state is
// locked and sent afterwards, so that a slow client holds up no change.
type exchange struct {
	request *http.Request
	query   url.Values
	origin  string
	project world.ID // named by the path or the scope filter; otherwise zero
	page    int      // zero if malformed
	release Release
	faults  map[fault.Kind]*fault.Rule
	access  Access
	key     string
	state   *world.State

	status int
	header http.Header
	body   *encoder
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func (api *API) serve(w http.ResponseWriter, r *http.Request, endpoint fault.Endpoint, answer func(*exchange)) {
	api.requests[endpoint].Add(1)
	x := &exchange{
		request: r, query: r.URL.Query(), origin: "http://" + r.Host, page: 1,
		release: api.release.Load().(Release), status: http.StatusOK, header: w.Header(),
	}
	if page := x.query.Get("page"); page != "" {
		n, _ := strconv.ParseInt(page, 10, 32)
		x.page = max(int(n), 0)
	}
	x.project, _ = world.ParseID(r.PathValue("project"))
	if endpoint == fault.Invitations {
		x.project = projectOfURL(x.query.Get("scope"))
	}
	x.faults = api.Faults.Strike(fault.Request{Endpoint: endpoint, Project: x.project, Page: x.page})

	x.body = encoders.Get().(*encoder)
	defer encoders.Put(x.body)
	x.body.reset(x.release, x.faults)
	x.header.Set("Content-Type", "application/json")

	api.stall(x)
	if !x.failByStatus() {
		var refusal string
		if x.access, x.key, refusal = api.Tokens.authenticate(r.Header.Get("Authorization")); refusal != "" {
			x.header.Set("WWW-Authenticate", "Token")
			x.refuse(http.StatusUnauthorized, refusal)
		} else {
			api.world.Read(func(s *world.State) {
				x.state = s
				answer(x)
			})
		}
	}
	api.send(w, x)
}

func (x *exchange) refuse(status int, detail string) {
	x.status = status
	x.body.object(func() { x.body.key("detail").text(detail) })
}

func (x *exchange) notFound() { x.refuse(http.StatusNotFound, "Not found.") }

func (x *exchange) forbidden() {
	x.refuse(http.StatusForbidden, "You do not have permission to perform this action.")
}

// badFilter answers that a known filter has a bad value.
func (x *exchange) badFilter(name, message string) {
	x.status = http.StatusBadRequest
	x.body.object(func() { x.body.key(name).texts([]string{message}) })
}
