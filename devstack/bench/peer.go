package main

import (
	"context"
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
	// use says where to send requests, and whether their answers may come from the cache.
	use(conn *grpc.ClientConn, cached bool)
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

// measurePeer loads the usual Projects into a new database, then measures strong answers and cached ones.
func (b *bench) measurePeer(ctx context.Context, p peer) error {
	// Roster's renewals would take processor time from the peer.
	for _, process := range b.suite.Processes(services...) {
		process.Stop()
	}
	databaseURL, err := b.newDatabase(ctx, p.program())
	if err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, p.program(), p.migrateArgs(databaseURL)...).CombinedOutput(); err != nil {
		return fmt.Errorf("migrate: %w\n%s", err, output)
	}
	err = b.serve(ctx, p, databaseURL, false, func(pid int) error {
		if err := b.loadPeer(ctx, p, databaseURL); err != nil {
			return err
		}
		if err := b.measure(ctx, p.program(), checkC64, checks(p, 64, uniform(usual))); err != nil {
			return err
		}
		if err := b.noteMemory(p.program(), pid); err != nil {
			return err
		}
		return b.measureOthers(ctx, p.program(), p)
	})
	if err != nil {
		return err
	}
	return b.serve(ctx, p, databaseURL, true, func(int) error {
		warmed, ask, random := make([]question, warmedChecks), uniform(usual), rand.New(rand.NewPCG(1, 1))
		for i := range warmed {
			warmed[i] = ask(random)
		}
		err := population.ForEach(ctx, len(warmed), func(ctx context.Context, i int) error { return warmed[i].verify(p.check(ctx, warmed[i])) })
		if err != nil {
			return err
		}
		return b.measure(ctx, p.program(), checkCached, checks(p, 64, func(random *rand.Rand) question { return warmed[random.IntN(len(warmed))] }))
	})
}

func (b *bench) serve(ctx context.Context, p peer, databaseURL string, cached bool, work func(pid int) error) error {
	port, err := localserver.FreePort()
	if err != nil {
		return err
	}
	addr := localserver.Addr(port)
	conn, err := grpc.NewClient(addr, append(p.dialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		return err
	}
	defer conn.Close()
	process, err := localserver.Program{
		Name: p.program(), Path: p.program(), Args: p.serveArgs(databaseURL, addr, cached),
		Env: []string{"GOGC=" + gcPercent}, Log: filepath.Join(b.suite.Dir, p.program()+".log"),
		Ready: func(ctx context.Context) error {
			_, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
			return err
		},
	}.Start()
	if err != nil {
		return err
	}
	defer process.Stop()
	if err := process.WaitReady(ctx); err != nil {
		return err
	}
	p.use(conn, cached)
	return work(process.Pid())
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
