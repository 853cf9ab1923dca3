package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"roster.internal/devstack/population"
	"roster.internal/devstack/stack"
	"roster.internal/shared/localserver"
)

const (
	warmedChecks   = 50_000
	grantsPerWrite = 100
)

// peer is another authorisation service, set up as its makers advise.
type peer interface {
	system
	// program is the name of its binary, and of its database.
	program() string
	migrateArgs(databaseURL string) []string
	serveArgs(databaseURL, addr string, cached bool) []string
	dialOptions() []grpc.DialOption
	// using gives a copy that sends its requests over conn, and lets their answers come from the cache or not.
	using(conn *grpc.ClientConn, cached bool) peer
	writeSchema(ctx context.Context) error
	write(ctx context.Context, grants []grant) error
}

type grant struct{ project, relation, user string }

// shortIDs are kinder to a peer's indexes than Roster's UUIDs would be.
type shortIDs struct{}

func (shortIDs) projectID(project int) string { return "p" + strconv.Itoa(project) }
func (shortIDs) userID(user int) string       { return "u" + strconv.Itoa(user) }

func permissionOf(q question) string {
	if q.manage {
		return "manage"
	}
	return "view"
}

// peerServer is one running peer.
type peerServer struct {
	name    string
	conn    *grpc.ClientConn
	process *localserver.Process
}

// enterPeer loads the usual Projects into a new database, and serves that twice: for strong answers and for cached ones.
func (b *bench) enterPeer(ctx context.Context, p peer) error {
	databaseURL, err := b.newDatabase(ctx, p.program())
	if err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, p.program(), p.migrateArgs(databaseURL)...).CombinedOutput(); err != nil {
		return fmt.Errorf("migrate: %w\n%s", err, output)
	}
	strong, err := b.serve(ctx, p, databaseURL, false)
	if err != nil {
		return err
	}
	if err := b.loadPeer(ctx, strong, databaseURL); err != nil {
		return err
	}
	cached, err := b.serve(ctx, strong, databaseURL, true)
	if err != nil {
		return err
	}

	warmed, ask, random := make([]question, warmedChecks), uniform(usual), rand.New(rand.NewPCG(1, 1))
	for i := range warmed {
		warmed[i] = ask(random)
	}
	askWarmed := func(random *rand.Rand) question { return warmed[random.IntN(len(warmed))] }
	b.enter(p.program(), strong, entry{p.program(), checkCached, checks(cached, 64, askWarmed)})
	return population.ForEach(ctx, len(warmed), func(ctx context.Context, i int) error { return warmed[i].verify(cached.check(ctx, warmed[i])) })
}

// serve starts a server, which runs until stopPeers, and gives the peer that asks it.
func (b *bench) serve(ctx context.Context, p peer, databaseURL string, cached bool) (peer, error) {
	port, err := localserver.FreePort()
	if err != nil {
		return nil, err
	}
	addr, name := localserver.Addr(port), p.program()
	if cached {
		name += "_cached"
	}
	conn, err := grpc.NewClient(addr, append(p.dialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		return nil, err
	}
	process, err := localserver.Program{
		Name: name, Path: p.program(), Args: p.serveArgs(databaseURL, addr, cached),
		Env: []string{"GOGC=" + gcPercent}, Log: filepath.Join(b.suite.Dir, name+".log"),
		Ready: func(ctx context.Context) error {
			_, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
			return err
		},
	}.Start()
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	b.peers = append(b.peers, peerServer{name: name, conn: conn, process: process})
	return p.using(conn, cached), process.WaitReady(ctx)
}

func (b *bench) notePeerMemories() error {
	for _, server := range b.peers {
		if err := b.noteMemory(server.name, server.process.Pid()); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) stopPeers() {
	for _, server := range b.peers {
		_ = server.conn.Close() // Fails only if it is closed already.
		server.process.Stop()
	}
	b.peers = nil
}

// makeRoom lets PostgreSQL's buffers hold every system's data, so that no turn evicts another's.
func (b *bench) makeRoom(ctx context.Context) error {
	if err := execute(ctx, b.suite.AdminDatabaseURL, "ALTER SYSTEM SET shared_buffers = '1GB'"); err != nil {
		return err
	}
	if err := b.suite.Process(stack.Postgres).Restart(ctx); err != nil {
		return err
	}
	return b.suite.WaitReady(ctx)
}

func (b *bench) loadPeer(ctx context.Context, p peer, databaseURL string) error {
	if err := p.writeSchema(ctx); err != nil {
		return fmt.Errorf("write the schema: %w", err)
	}
	var grants []grant
	for project := range usual.Projects {
		for place := range usual.Members {
			relation := "developer"
			if place < usual.Managers {
				relation = "administrator"
			}
			grants = append(grants, grant{p.projectID(project), relation, p.userID(usual.UserAt(project, place))})
		}
	}
	for some := range slices.Chunk(grants, grantsPerWrite) {
		if err := p.write(ctx, some); err != nil {
			return fmt.Errorf("write the grants: %w", err)
		}
	}
	return execute(ctx, databaseURL, "VACUUM ANALYZE", "CHECKPOINT")
}

func (b *bench) newDatabase(ctx context.Context, name string) (databaseURL string, _ error) {
	address, err := url.Parse(b.suite.AdminDatabaseURL)
	if err != nil {
		return "", err
	}
	address.Path = name
	return address.String(), execute(ctx, b.suite.AdminDatabaseURL, "DROP DATABASE IF EXISTS "+name, "CREATE DATABASE "+name)
}

func execute(ctx context.Context, databaseURL string, statements ...string) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
