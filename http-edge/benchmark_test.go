package main

import (
	"testing"

	"github.com/valyala/fasthttp"

	"roster.internal/contracts/projectv1"
)

// BenchmarkMembersRead shares its process with the client, the broker and scripted services.
func BenchmarkMembersRead(b *testing.B) {
	e := startEdge(b, nil)
	replyWith(e.owner, projectv1.GetProjectMemberDetails, manyMembers(10))
	ticket := e.member("alice").cookies[sessionCookie]
	client := &fasthttp.HostClient{Addr: e.addr}
	b.SetParallelism(32)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		var request fasthttp.Request
		var response fasthttp.Response
		request.SetRequestURI(e.origin + membersPath)
		request.Header.SetCookie(sessionCookie, ticket)
		for pb.Next() {
			if err := client.Do(&request, &response); err != nil || response.StatusCode() != fasthttp.StatusOK {
				b.Errorf("status %d, error %v", response.StatusCode(), err)
				return
			}
		}
	})
}
