package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"roster.internal/contracts/partyv1"
)

// The benchmarks go through a real broker and PostgreSQL. The client and the broker share the service's process.
const population = 50_000

// inFlight makes b.N requests, so many at a time, and reports the rate of the items in them.
func inFlight(b *testing.B, requests, items int, request func(i int) error) {
	var (
		next    atomic.Int64
		callers errgroup.Group
	)
	b.ReportAllocs()
	b.ResetTimer()
	for range requests {
		callers.Go(func() error {
			for i := int(next.Add(1)); i <= b.N; i = int(next.Add(1)) {
				if err := request(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(b, callers.Wait())
	b.ReportMetric(float64(b.N*items)/b.Elapsed().Seconds(), "items/s")
}

func team(first, size int) *partyv1.ResolveBindingsRequest {
	var users []string
	for i := first; i < first+size; i++ {
		users = append(users, fmt.Sprintf("%032x", i), fmt.Sprint("user", i))
	}
	return reports(users...)
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkSignIn(b *testing.B) {
	s := start(b)
	inFlight(b, 64, 1, func(i int) error {
		_, err := partyv1.SignIn.Call(b.Context(), s.edge, &partyv1.SignInRequest{Issuer: issuer, Subject: fmt.Sprint("user", i)})
		return err
	})
}

func BenchmarkReads(b *testing.B) {
	s := start(b)
	ids := make([]string, population)
	var enrolment errgroup.Group
	enrolment.SetLimit(256)
	for i := range ids {
		enrolment.Go(func() error {
			response, err := partyv1.SignIn.Call(b.Context(), s.edge, &partyv1.SignInRequest{
				Issuer: issuer, Subject: fmt.Sprint("user", i), Claims: map[string]string{"name": fmt.Sprint("Person ", i)},
			})
			ids[i] = response.GetParty().GetPartyId()
			return err
		})
	}
	require.NoError(b, enrolment.Wait())
	var teams []*partyv1.ResolveBindingsRequest
	for first := 0; first < population; first += partyv1.MaxBatch {
		teams = append(teams, team(first, partyv1.MaxBatch))
		call(s, partyv1.ResolveBindings, s.worker, teams[len(teams)-1])
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })

	before := liveHeap()
	for first := 0; first < population; first += partyv1.MaxBatch {
		call(s, partyv1.GetParties, s.owner, &partyv1.GetPartiesRequest{PartyIds: ids[first : first+partyv1.MaxBatch]})
	}
	heldPerParty := (liveHeap() - before) / population

	for _, size := range []int{1, 64, 400} {
		b.Run(fmt.Sprint("GetParties/", size), func(b *testing.B) {
			inFlight(b, 1, size, func(i int) error {
				first := i * size % (population - size)
				_, err := partyv1.GetParties.Call(b.Context(), s.owner, &partyv1.GetPartiesRequest{PartyIds: ids[first : first+size], WithBindings: true})
				return err
			})
			b.ReportMetric(heldPerParty, "B-held/Party")
		})
	}
	b.Run("ResolveBindings/1000", func(b *testing.B) {
		inFlight(b, 1, partyv1.MaxBatch, func(i int) error {
			_, err := partyv1.ResolveBindings.Call(b.Context(), s.worker, teams[i%len(teams)])
			return err
		})
	})
	b.Run("ListBindingChanges", func(b *testing.B) {
		inFlight(b, 1, 1, func(int) error {
			_, err := partyv1.ListBindingChanges.Call(b.Context(), s.owner, &partyv1.ListBindingChangesRequest{})
			return err
		})
	})
}
