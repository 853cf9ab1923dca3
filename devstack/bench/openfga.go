package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	fga "github.com/openfga/api/proto/openfga/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
)

const openFGAModel = `{"schema_version": "1.1", "type_definitions": [{"type": "user"}, {
	"type": "project",
	"relations": {
		"administrator": {"this": {}},
		"developer": {"this": {}},
		"view": {"union": {"child": [{"computedUserset": {"relation": "administrator"}}, {"computedUserset": {"relation": "developer"}}]}},
		"manage": {"computedUserset": {"relation": "administrator"}}
	},
	"metadata": {"relations": {
		"administrator": {"directly_related_user_types": [{"type": "user"}]},
		"developer": {"directly_related_user_types": [{"type": "user"}]}
	}}
}]}`

type openFGA struct {
	shortIDs
	client       fga.OpenFGAServiceClient
	consistency  fga.ConsistencyPreference
	store, model string
}

func (*openFGA) program() string { return "openfga" }

func (*openFGA) migrateArgs(databaseURL string) []string {
	return []string{"migrate", "--datastore-engine=postgres", "--datastore-uri=" + databaseURL}
}

func (*openFGA) serveArgs(databaseURL, addr string, cached bool) []string {
	args := []string{
		"run", "--datastore-engine=postgres", "--datastore-uri=" + databaseURL, "--grpc-addr=" + addr,
		"--datastore-max-open-conns=8", "--datastore-max-idle-conns=8", "--log-level=error",
		"--http-enabled=false", "--playground-enabled=false", "--metrics-enabled=false", "--listObjects-pipeline-enabled=false",
	}
	if cached {
		return append(args, "--experimentals=enable-check-optimizations,enable-list-objects-optimizations",
			"--check-query-cache-enabled", "--check-cache-limit=1000000", "--check-query-cache-ttl=1h")
	}
	return append(args, "--experimentals=weighted_graph_check,enable-list-objects-optimizations")
}

func (*openFGA) dialOptions() []grpc.DialOption { return nil }

func (o *openFGA) using(conn *grpc.ClientConn, cached bool) peer {
	copied := *o
	copied.client, copied.consistency = fga.NewOpenFGAServiceClient(conn), fga.ConsistencyPreference_HIGHER_CONSISTENCY
	if cached {
		copied.consistency = fga.ConsistencyPreference_MINIMIZE_LATENCY
	}
	return &copied
}

func (o *openFGA) writeSchema(ctx context.Context) error {
	store, err := o.client.CreateStore(ctx, &fga.CreateStoreRequest{Name: "bench"})
	if err != nil {
		return err
	}
	var request fga.WriteAuthorizationModelRequest
	if err := protojson.Unmarshal([]byte(openFGAModel), &request); err != nil {
		return err
	}
	request.StoreId = store.GetId()
	model, err := o.client.WriteAuthorizationModel(ctx, &request)
	o.store, o.model = store.GetId(), model.GetAuthorizationModelId()
	return err
}

func (o *openFGA) write(ctx context.Context, grants []grant) error {
	writes := &fga.WriteRequestWrites{}
	for _, g := range grants {
		writes.TupleKeys = append(writes.TupleKeys, &fga.TupleKey{Object: "project:" + g.project, Relation: g.relation, User: "user:" + g.user})
	}
	_, err := o.client.Write(ctx, &fga.WriteRequest{StoreId: o.store, AuthorizationModelId: o.model, Writes: writes})
	return err
}

func (o *openFGA) tuple(q question) *fga.CheckRequestTupleKey {
	return &fga.CheckRequestTupleKey{Object: "project:" + o.projectID(q.project), Relation: permissionOf(q), User: "user:" + o.userID(q.user)}
}

func (o *openFGA) check(ctx context.Context, q question) (bool, error) {
	reply, err := o.client.Check(ctx, &fga.CheckRequest{StoreId: o.store, AuthorizationModelId: o.model, Consistency: o.consistency, TupleKey: o.tuple(q)})
	return reply.GetAllowed(), err
}

func (o *openFGA) checkBatch(ctx context.Context, questions []question) ([]bool, error) {
	request := &fga.BatchCheckRequest{StoreId: o.store, AuthorizationModelId: o.model, Consistency: o.consistency}
	for i, q := range questions {
		request.Checks = append(request.Checks, &fga.BatchCheckItem{TupleKey: o.tuple(q), CorrelationId: strconv.Itoa(i)})
	}
	reply, err := o.client.BatchCheck(ctx, request)
	if err != nil {
		return nil, err
	}
	answers := make([]bool, len(questions))
	for i, check := range request.Checks {
		result := reply.GetResult()[check.CorrelationId]
		if result == nil || result.GetError() != nil {
			return nil, fmt.Errorf("a check failed: %v", result)
		}
		answers[i] = result.GetAllowed()
	}
	return answers, nil
}

func (o *openFGA) projectsOf(ctx context.Context, user int) (projects digest, _ error) {
	reply, err := o.client.ListObjects(ctx, &fga.ListObjectsRequest{
		StoreId: o.store, AuthorizationModelId: o.model, Consistency: o.consistency,
		Type: "project", Relation: "view", User: "user:" + o.userID(user),
	})
	for _, object := range reply.GetObjects() {
		projects.add(strings.TrimPrefix(object, "project:"))
	}
	return projects, err
}

func (o *openFGA) membersOf(ctx context.Context, project int) (members digest, _ error) {
	reply, err := o.client.ListUsers(ctx, &fga.ListUsersRequest{
		StoreId: o.store, AuthorizationModelId: o.model, Consistency: o.consistency,
		Object: &fga.Object{Type: "project", Id: o.projectID(project)}, Relation: "view", UserFilters: []*fga.UserTypeFilter{{Type: "user"}},
	})
	for _, user := range reply.GetUsers() {
		members.add(user.GetObject().GetId())
	}
	return members, err
}
