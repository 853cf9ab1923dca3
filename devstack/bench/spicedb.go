package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	spice "github.com/authzed/authzed-go/proto/authzed/api/v1"
	"google.golang.org/grpc"
)

const (
	spiceDBSchema = `
definition user {}
definition project {
	relation administrator: user
	relation developer: user
	permission view = administrator + developer
	permission manage = administrator
}`
	spiceDBKey = "bench"
)

type spiceDB struct {
	shortIDs
	schemas     spice.SchemaServiceClient
	client      spice.PermissionsServiceClient
	consistency *spice.Consistency
	lastWrite   *spice.ZedToken
}

func (*spiceDB) program() string { return "spicedb" }

func (*spiceDB) migrateArgs(databaseURL string) []string {
	return []string{"datastore", "migrate", "head", "--skip-release-check", "--datastore-engine=postgres", "--datastore-conn-uri=" + databaseURL}
}

func (*spiceDB) serveArgs(databaseURL, addr string, cached bool) []string {
	args := []string{
		"serve", "--datastore-engine=postgres", "--datastore-conn-uri=" + databaseURL + "&default_query_exec_mode=cache_statement",
		"--grpc-addr=" + addr, "--grpc-preshared-key=" + spiceDBKey, "--log-level=error",
		"--datastore-conn-pool-read-max-open=8", "--datastore-conn-pool-read-min-open=8",
		"--telemetry-endpoint=", "--skip-release-check", "--metrics-enabled=false", "--dispatch-cluster-enabled=false",
		"--streaming-api-response-delay-timeout=1s",
	}
	if cached {
		return append(args, "--datastore-revision-quantization-interval=1h", "--dispatch-cache-max-cost=1GiB")
	}
	return append(args, "--dispatch-cache-enabled=false")
}

func (*spiceDB) dialOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithPerRPCCredentials(presharedKey{})}
}

type presharedKey struct{}

func (presharedKey) RequireTransportSecurity() bool { return false }

func (presharedKey) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + spiceDBKey}, nil
}

func (s *spiceDB) using(conn *grpc.ClientConn, cached bool) peer {
	copied := *s
	copied.schemas, copied.client = spice.NewSchemaServiceClient(conn), spice.NewPermissionsServiceClient(conn)
	copied.consistency = &spice.Consistency{Requirement: &spice.Consistency_FullyConsistent{FullyConsistent: true}}
	if cached {
		// An hour's quantization would otherwise answer from before the grants were written.
		copied.consistency.Requirement = &spice.Consistency_AtLeastAsFresh{AtLeastAsFresh: s.lastWrite}
	}
	return &copied
}

func (s *spiceDB) writeSchema(ctx context.Context) error {
	_, err := s.schemas.WriteSchema(ctx, &spice.WriteSchemaRequest{Schema: spiceDBSchema})
	return err
}

func spiceProject(id string) *spice.ObjectReference {
	return &spice.ObjectReference{ObjectType: "project", ObjectId: id}
}

func spiceUser(id string) *spice.SubjectReference {
	return &spice.SubjectReference{Object: &spice.ObjectReference{ObjectType: "user", ObjectId: id}}
}

func (s *spiceDB) write(ctx context.Context, grants []grant) error {
	request := &spice.WriteRelationshipsRequest{}
	for _, g := range grants {
		request.Updates = append(request.Updates, &spice.RelationshipUpdate{
			Operation:    spice.RelationshipUpdate_OPERATION_CREATE,
			Relationship: &spice.Relationship{Resource: spiceProject(g.project), Relation: g.relation, Subject: spiceUser(g.user)},
		})
	}
	reply, err := s.client.WriteRelationships(ctx, request)
	s.lastWrite = reply.GetWrittenAt()
	return err
}

const hasPermission = spice.CheckPermissionResponse_PERMISSIONSHIP_HAS_PERMISSION

func (s *spiceDB) check(ctx context.Context, q question) (bool, error) {
	reply, err := s.client.CheckPermission(ctx, &spice.CheckPermissionRequest{
		Consistency: s.consistency, Resource: spiceProject(s.projectID(q.project)), Permission: permissionOf(q), Subject: spiceUser(s.userID(q.user)),
	})
	return reply.GetPermissionship() == hasPermission, err
}

func (s *spiceDB) checkBatch(ctx context.Context, questions []question) ([]bool, error) {
	request := &spice.CheckBulkPermissionsRequest{Consistency: s.consistency}
	for _, q := range questions {
		request.Items = append(request.Items, &spice.CheckBulkPermissionsRequestItem{
			Resource: spiceProject(s.projectID(q.project)), Permission: permissionOf(q), Subject: spiceUser(s.userID(q.user)),
		})
	}
	reply, err := s.client.CheckBulkPermissions(ctx, request)
	answers := make([]bool, len(reply.GetPairs()))
	for i, pair := range reply.GetPairs() {
		if pair.GetItem() == nil {
			return nil, fmt.Errorf("a check failed: %v", pair.GetError())
		}
		answers[i] = pair.GetItem().GetPermissionship() == hasPermission
	}
	return answers, err
}

func (s *spiceDB) projectsOf(ctx context.Context, user int) (digest, error) {
	stream, err := s.client.LookupResources(ctx, &spice.LookupResourcesRequest{
		Consistency: s.consistency, ResourceObjectType: "project", Permission: "view", Subject: spiceUser(s.userID(user)),
	})
	if err != nil {
		return 0, err
	}
	return collect(stream, (*spice.LookupResourcesResponse).GetResourceObjectId)
}

func (s *spiceDB) membersOf(ctx context.Context, project int) (digest, error) {
	stream, err := s.client.LookupSubjects(ctx, &spice.LookupSubjectsRequest{
		Consistency: s.consistency, Resource: spiceProject(s.projectID(project)), Permission: "view", SubjectObjectType: "user",
	})
	if err != nil {
		return 0, err
	}
	return collect(stream, func(item *spice.LookupSubjectsResponse) string { return item.GetSubject().GetSubjectObjectId() })
}

func collect[T any](stream grpc.ServerStreamingClient[T], idOf func(*T) string) (ids digest, _ error) {
	for {
		item, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return ids, nil
		}
		if err != nil {
			return 0, err
		}
		ids.add(idOf(item))
	}
}
