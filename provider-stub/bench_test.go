package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	"github.com/jonboulle/clockwork"
)

func call(b *testing.B, handler http.Handler, method, path, query, body string) {
	got := &httptest.ResponseRecorder{} // without a Body, it drops what is written
	if serveDirectly(handler, method, path, query, body, got); got.Code != http.StatusOK {
		b.Fatalf("%s?%s: status %d", path, query, got.Code)
	}
}

// seedTeams gives each Project 20 members, and each user 4 Projects.
func seedTeams(b *testing.B, projects int) http.Handler {
	handler := wire(b, clockwork.NewRealClock())
	call(b, handler, http.MethodPost, "/control/seed", "", fmt.Sprintf(`{"projects":%d,"members":20,"managers":2,"users":%d}`, projects, 5*projects))
	return handler
}

func BenchmarkSeed100000Projects(b *testing.B) {
	var handler http.Handler
	for b.Loop() {
		handler = seedTeams(b, 100_000)
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "live-MB")
	runtime.KeepAlive(handler)
}

// BenchmarkRequest walks through the data, with a change to a team before every request.
func BenchmarkRequest(b *testing.B) {
	for _, projects := range []int{1000, 100_000} {
		handler := seedTeams(b, projects)
		projectPath := func(i int) string { return "projects/" + seeded(i*7919%projects) + "/" }
		for _, c := range []struct {
			name   string
			target func(i int) (path, query string)
		}{
			{"projects", func(i int) (string, string) {
				return "projects/", fmt.Sprintf("customer=%s&field=uuid&field=name&field=customer_uuid&field=is_removed&o=created&page_size=300&page=%d", centre, 1+i%(projects/300))
			}},
			{"customer_users", func(i int) (string, string) {
				return centreUsers, fmt.Sprintf("field=uuid&field=username&field=projects&page_size=300&page=%d", 1+i%(5*projects/300))
			}},
			{"list_users", func(i int) (string, string) { return projectPath(i) + "list_users/", "o=created&page_size=300" }},
			{"project", func(i int) (string, string) { return projectPath(i), "" }},
		} {
			b.Run(fmt.Sprintf("%s/%d", c.name, projects), func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					change := [2]string{"grant", "revoke"}[i%2]
					call(b, handler, http.MethodPost, "/control/"+projectPath(i/2)+change, "webhook=none", `{"username":"visitor"}`)
					path, query := c.target(i)
					call(b, handler, http.MethodGet, "/api/"+path, query, "")
				}
			})
		}
	}
}
