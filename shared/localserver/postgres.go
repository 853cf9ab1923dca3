package localserver

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
)

const oldestPostgres = 15

// Options describe a PostgreSQL or Valkey server.
type Options struct {
	// Dir holds the server's data. It is made on first use.
	Dir string
	// Log is the file for the server's output.
	Log  string
	Port int
	// Password must stay the same for as long as Dir is kept.
	Password string
	// Disposable trades durability for speed.
	Disposable bool
}

// PostgresURL is the address of a database.
func PostgresURL(addr, user, password, database string) string {
	return (&url.URL{Scheme: "postgres", User: url.UserPassword(user, password), Host: addr, Path: database, RawQuery: "sslmode=disable"}).String()
}

// PostgresAdmin is the name of the superuser and of its database.
const PostgresAdmin = "postgres"

// PingPostgres returns nil if the database accepts connections.
func PingPostgres(ctx context.Context, databaseURL string) error {
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// Postgres finds or installs PostgreSQL and prepares its data folder.
func Postgres(ctx context.Context, options Options) (Program, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return Program{}, err
	}
	data := filepath.Join(dir, "data")
	dataVersion, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return Program{}, fmt.Errorf("read PostgreSQL's data: %w", err)
	}
	path, err := postgresSoftware(strings.TrimSpace(string(dataVersion))).locate(ctx, toolsDir())
	if err != nil {
		return Program{}, err
	}
	// initdb sits beside the real program, not beside a link to it.
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return Program{}, err
	}

	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Program{}, err
	}
	passwordFile := filepath.Join(dir, "password")
	if err := os.WriteFile(passwordFile, []byte(options.Password), 0o600); err != nil {
		return Program{}, err
	}
	defer os.Remove(passwordFile)
	account, err := unprivileged(ctx, dir, path)
	if err != nil {
		return Program{}, err
	}

	adminURL := PostgresURL(Addr(options.Port), PostgresAdmin, options.Password, PostgresAdmin)
	server := Program{
		Name: "postgres",
		Path: path,
		Args: append([]string{"-D", data, "-h", "127.0.0.1", "-p", strconv.Itoa(options.Port), "-c", "unix_socket_directories="}, PostgresTuning(options.Disposable)...),
		// A caller's PG* settings and locale are meant for other servers.
		Env:   []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH")},
		Log:   options.Log,
		Ready: func(ctx context.Context) error { return PingPostgres(ctx, adminURL) },

		stopSignal:   syscall.SIGINT,  // SIGTERM would wait for every client to leave
		orphanSignal: syscall.SIGQUIT, // unlike SIGKILL, takes its workers and shared memory along
		account:      account,
	}
	if len(dataVersion) == 0 {
		err = initPostgres(ctx, server, data, passwordFile, options.Disposable)
	}
	return server, err
}

// PostgresTuning is the server's command-line settings, apart from where it listens.
func PostgresTuning(disposable bool) []string {
	tuning := []string{"-c", "max_connections=300"}
	if disposable {
		tuning = append(tuning, "-c", "fsync=off", "-c", "full_page_writes=off")
	}
	return tuning
}

// initPostgres builds the data folder aside, so that an interrupted run leaves none.
func initPostgres(ctx context.Context, server Program, data, passwordFile string, disposable bool) error {
	draft := data + unfinishedMark
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	initdb := server
	initdb.Name = "initdb"
	initdb.Path = filepath.Join(filepath.Dir(server.Path), "initdb")
	initdb.Args = []string{"-D", draft, "-U", PostgresAdmin, "--pwfile", passwordFile, "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-instructions"}
	if disposable {
		initdb.Args = append(initdb.Args, "--no-sync")
	}
	if err := initdb.run(ctx); err != nil {
		return err
	}
	return os.Rename(draft, data)
}

var postgresVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// postgresSoftware accepts any supported version, or only the major version that
// wrote the existing data.
func postgresSoftware(dataVersion string) software {
	s := software{
		title:     fmt.Sprintf("PostgreSQL %d or later", oldestPostgres),
		program:   "postgres",
		folder:    "postgres",
		places:    []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin"},
		condaSpec: "postgresql=18",
		packages:  map[string]string{"apt-get": "postgresql", "dnf": "postgresql-server", "apk": "postgresql", "brew": "postgresql@18"},
		usable: func(ctx context.Context, path string) bool {
			banner, _ := exec.CommandContext(ctx, path, "--version").Output()
			match := postgresVersion.FindStringSubmatch(string(banner))
			if match == nil {
				return false
			}
			major, _ := strconv.Atoi(match[1])
			return major >= oldestPostgres && (dataVersion == "" || dataVersion == match[1])
		},
	}
	if dataVersion != "" {
		s.title = "PostgreSQL " + dataVersion + ", which wrote the existing data"
		s.condaSpec = "postgresql=" + dataVersion
	}
	return s
}
