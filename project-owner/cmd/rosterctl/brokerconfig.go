package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"roster.internal/contracts/broker"
	"roster.internal/shared/brokerconf"
)

// The files in the directory. The operator may edit the first, so it is written only once.
const (
	serverFile   = "nats-server.conf"
	usersFile    = "users.conf"
	callersFile  = "callers.json"
	passwordsDir = "passwords"
)

const serverConfig = `# Roster's broker. This file is yours to edit; rosterctl broker-config rewrites only users.conf.

# Passwords cross the wire as they are, so turn TLS on before listening beyond loopback.
listen: "127.0.0.1:4222"
# tls { cert_file: "/etc/nats/server.pem", key_file: "/etc/nats/server-key.pem" }

# A webhook is acknowledged once it is in a stream, so it must be on disk by then.
jetstream { store_dir: %s, sync_interval: always }

include "users.conf"
`

type brokerConfigCommand struct {
	Dir         string   `arg:"" type:"path" help:"Where to write. Passwords and callers that are there already are kept."`
	Caller      []string `placeholder:"NAME" help:"Add a user that may make requests. OWNER_GRANTS says which."`
	EventReader []string `placeholder:"NAME" help:"Add a user that may also follow the events."`
	Remove      []string `placeholder:"NAME" help:"Remove an added user and its password."`
}

type caller struct {
	EventReader bool `json:"event_reader"`
}

// Run works everything out before it writes anything.
func (c *brokerConfigCommand) Run(s *session) error {
	callers, removed, err := c.callers()
	if err != nil {
		return err
	}
	var (
		users    []brokerconf.User
		created  = map[string]string{}
		reported []object
		rows     = [][]any{{"USER", "EVENTS", "PASSWORD", "FILE"}}
	)
	for _, name := range slices.Concat(brokerconf.SuiteUsers(), slices.Sorted(maps.Keys(callers))) {
		path := filepath.Join(c.Dir, passwordsDir, name)
		password, fresh, err := passwordAt(path)
		if err != nil {
			return err
		}
		if fresh {
			created[path] = password + "\n"
		}
		hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		reader := callers[name].EventReader
		users = append(users, brokerconf.User{Name: name, Password: string(hash), EventReader: reader})
		reported = append(reported, object{"name": name, "event_reader": reader, "password_file": path, "created": fresh})
		rows = append(rows, []any{name, pick(reader, "yes", "no"), pick(fresh, "new", "kept"), path})
	}
	rendered, err := brokerconf.Render(users)
	if err != nil {
		return err
	}
	if err := c.write(created, callers, rendered, removed); err != nil {
		return err
	}

	config := filepath.Join(c.Dir, serverFile)
	s.result(object{"config": config, "users": reported}, func() {
		s.table(rows...)
		s.line("")
		s.line("Start the broker with: nats-server -c %s", config)
		s.line("A running one takes the changes on SIGHUP. Give each service its own file as NATS_PASSWORD_FILE.")
	})
	return nil
}

// callers applies the flags to the callers of earlier runs.
func (c *brokerConfigCommand) callers() (callers map[string]caller, removed []string, err error) {
	callers = map[string]caller{}
	path := filepath.Join(c.Dir, callersFile)
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &callers)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) || callers == nil {
		return nil, nil, errors.Join(fmt.Errorf("%s does not hold a JSON object of callers", path), err)
	}

	tidy := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	for i, name := range slices.Concat(c.Caller, c.EventReader) {
		callers[tidy(name)] = caller{EventReader: i >= len(c.Caller)}
	}
	for _, name := range c.Remove {
		if _, known := callers[tidy(name)]; !known {
			return nil, nil, fmt.Errorf("cannot remove %q: no such user was added", name)
		}
		removed = append(removed, tidy(name))
	}
	for name := range callers {
		if !broker.ValidCaller(name) || slices.Contains(brokerconf.SuiteUsers(), name) {
			return nil, nil, fmt.Errorf("%q cannot be added: use lower-case letters, digits, - and _, and no name of Roster's own", name)
		}
		if slices.Contains(removed, name) {
			delete(callers, name)
		}
	}
	return callers, removed, nil
}

func passwordAt(path string) (password string, fresh bool, err error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return rand.Text(), true, nil
	}
	// The services read such a file in the same way.
	if password = strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")); err == nil && password == "" {
		err = fmt.Errorf("%s is empty; delete it to get a new password", path)
	}
	return password, false, err
}

// write stores the passwords first, so that an interrupted run never leaves a hash whose password is lost.
func (c *brokerConfigCommand) write(passwords map[string]string, callers map[string]caller, users string, removed []string) error {
	if err := errors.Join(os.MkdirAll(c.Dir, 0o755), os.MkdirAll(filepath.Join(c.Dir, passwordsDir), 0o700)); err != nil {
		return err
	}
	for path, password := range passwords {
		if err := replaceFile(path, password, 0o600); err != nil {
			return err
		}
	}
	listed, err := json.MarshalIndent(callers, "", "  ")
	if err != nil {
		return err
	}
	files := map[string]string{callersFile: string(listed) + "\n", usersFile: users}
	if _, err := os.Stat(filepath.Join(c.Dir, serverFile)); errors.Is(err, fs.ErrNotExist) {
		files[serverFile] = fmt.Sprintf(serverConfig, brokerconf.Quote(filepath.Join(c.Dir, "data")))
	}
	for name, content := range files {
		if err := replaceFile(filepath.Join(c.Dir, name), content, 0o644); err != nil {
			return err
		}
	}
	for _, name := range removed {
		if err := os.Remove(filepath.Join(c.Dir, passwordsDir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// replaceFile never lets a broker that is reloading see half a file.
func replaceFile(path, content string, mode fs.FileMode) error {
	draft := path + "." + rand.Text()
	if err := os.WriteFile(draft, []byte(content), mode); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
