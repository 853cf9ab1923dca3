package stack

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"roster.internal/shared/localserver"
)

// addServers gets PostgreSQL, Valkey and NATS ready to start.
func (s *Stack) addServers(ctx context.Context) error {
	for name, prepare := range map[string]func(context.Context, localserver.Options) (localserver.Program, error){
		Postgres: localserver.Postgres,
		Valkey:   localserver.Valkey,
	} {
		program, err := prepare(ctx, localserver.Options{
			Dir: s.path(name), Log: s.path(name + ".log"), Port: s.state.port(name), Password: s.state.secret(name),
		})
		if err != nil {
			return err
		}
		s.add(name, name, program)
	}
	return s.addBroker()
}

// createDatabases gives each service a database that only its own user can open.
func (s *Stack) createDatabases(ctx context.Context) error {
	admin, err := pgx.Connect(ctx, s.AdminDatabaseURL)
	if err != nil {
		return fmt.Errorf("create the databases: %w", err)
	}
	defer admin.Close(ctx)
	for _, databaseURL := range []string{s.OwnerDatabaseURL, s.PartyDatabaseURL} {
		if err := createDatabase(ctx, admin, databaseURL); err != nil {
			return fmt.Errorf("create the databases: %w", err)
		}
	}
	return nil
}

func createDatabase(ctx context.Context, admin *pgx.Conn, databaseURL string) error {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return err
	}
	var hasRole, hasDatabase bool
	err = admin.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1), EXISTS (SELECT FROM pg_database WHERE datname = $1)`,
		config.Database).Scan(&hasRole, &hasDatabase)
	if err != nil {
		return err
	}
	name := pgx.Identifier{config.Database}.Sanitize()
	var statements []string
	if !hasRole {
		statements = append(statements, "CREATE ROLE "+name+" LOGIN PASSWORD '"+strings.ReplaceAll(config.Password, "'", "''")+"'")
	}
	if !hasDatabase {
		statements = append(statements, "CREATE DATABASE "+name+" OWNER "+name)
	}
	for _, statement := range append(statements, "REVOKE ALL ON DATABASE "+name+" FROM PUBLIC") {
		if _, err := admin.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

var probeClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// answersOK is a readiness probe for an HTTP address.
func answersOK(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		response, err := probeClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
			return fmt.Errorf("not ready: %s", strings.TrimSpace(string(reason)))
		}
		return nil
	}
}
