package localserver

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/valkey-io/valkey-go"
)

// ValkeyDatabases is how many numbered databases a server has: one for each test.
const ValkeyDatabases = 1024

var valkeySoftware = software{
	title:     "Valkey",
	program:   "valkey-server",
	folder:    "valkey",
	condaSpec: "valkey-server=9",
	packages:  map[string]string{"apt-get": "valkey-server", "dnf": "valkey", "apk": "valkey", "brew": "valkey"},
	usable: func(ctx context.Context, path string) bool {
		return exec.CommandContext(ctx, path, "--version").Run() == nil
	},
}

// ValkeyURL is the address of a numbered database.
func ValkeyURL(addr, password string, database int) string {
	return (&url.URL{Scheme: "redis", User: url.UserPassword("default", password), Host: addr, Path: strconv.Itoa(database)}).String()
}

// PingValkey returns nil if the server answers commands.
func PingValkey(ctx context.Context, valkeyURL string) error {
	option, err := valkey.ParseURL(valkeyURL)
	if err != nil {
		return err
	}
	option.DisableRetry, option.DisableCache = true, true
	client, err := valkey.NewClient(option)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Do(ctx, client.B().Ping().Build()).Error()
}

// Valkey finds or installs Valkey and prepares its data folder.
func Valkey(ctx context.Context, options Options) (Program, error) {
	path, err := valkeySoftware.locate(ctx, toolsDir())
	if err != nil {
		return Program{}, err
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return Program{}, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return Program{}, err
	}
	appendOnly := "yes"
	if options.Disposable {
		appendOnly = "no"
	}
	// A file keeps the password out of the process list.
	configFile := filepath.Join(dir, "valkey.conf")
	config := fmt.Sprintf("bind 127.0.0.1\nport %d\nrequirepass %q\ndatabases %d\nsave \"\"\nappendonly %s\n",
		options.Port, options.Password, ValkeyDatabases, appendOnly)
	if err := os.WriteFile(configFile, []byte(config), 0o600); err != nil {
		return Program{}, err
	}
	return Program{
		Name: "valkey",
		Path: path,
		Args: []string{configFile, "--dir", dir},
		Env:  []string{"LC_ALL=C"}, // it refuses to start under a locale that is not installed
		Log:  options.Log,
		Ready: func(ctx context.Context) error {
			return PingValkey(ctx, ValkeyURL(Addr(options.Port), options.Password, 0))
		},
	}, nil
}
