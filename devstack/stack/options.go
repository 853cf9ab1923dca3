package stack

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster.internal/contracts/broker"
	"roster.internal/shared/brokerconf"
	"roster.internal/shared/settings"
)

// The names of the processes. A second replica is called "<name>-2", and so on.
const (
	Owner    = broker.OwnerCaller
	Worker   = broker.WorkerCaller
	Party    = broker.PartyCaller
	Edge     = broker.EdgeCaller
	Provider = "provider-stub"
	Postgres = "postgres"
	Valkey   = "valkey"
	// NATS is a process only if Options.NATSNodes says so.
	NATS = "nats"
)

// DemoCaller is a broker user that is granted the reads and the events.
const DemoCaller = "demo"

// Options say what to run. Only Dir and BinDir are needed.
type Options struct {
	// Dir holds all state. Starting again on the same Dir continues with its data.
	Dir string
	// BinDir holds the services' binaries, and devstack for NATS nodes.
	BinDir string
	// Port is the first edge's port. Zero picks a free one.
	Port int
	// Env is every service's environment; this process's own is not inherited. The
	// stack overrides what joins the parts, and adds to OWNER_GRANTS. WALDUR_URL
	// replaces provider-stub, and OIDC_ISSUER the development identity provider.
	Env map[string]string
	// Replicas counts the processes of Owner, Worker, Party or Edge. The default is one.
	Replicas map[string]int
	// NATSNodes is 0 for a server inside this process, 1 for one in a process of its
	// own, or 3 for a cluster of processes with replicated streams.
	NATSNodes int
	// Demo fills provider-stub with its demo teams, signs their users in, and waits
	// for the Projects to be mirrored. Otherwise the stub starts empty.
	Demo bool
	// Callers are more broker users. They read events; OWNER_GRANTS says what they may ask.
	Callers []string
	// Log hears of restarts and other things worth knowing. Nil discards them.
	Log *slog.Logger
}

// normalised fills in defaults, and reports everything that is wrong.
func (o Options) normalised() (Options, error) {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	var dirErr, binErr error
	o.Dir, dirErr = filepath.Abs(o.Dir)
	o.BinDir, binErr = filepath.Abs(o.BinDir)
	problems := []error{dirErr, binErr, o.checkOutsideServices()}

	if o.Port < 0 || o.Port > 65535 {
		problems = append(problems, fmt.Errorf("STACK_PORT: %d is not a port", o.Port))
	}
	if !slices.Contains([]int{0, 1, clusterSize}, o.NATSNodes) {
		problems = append(problems, fmt.Errorf("NATS runs as 1 node or %d, not %d", clusterSize, o.NATSNodes))
	}
	for service, count := range o.Replicas {
		if !slices.Contains([]string{Owner, Worker, Party, Edge}, service) || count < 1 {
			problems = append(problems, fmt.Errorf("cannot run %d replicas of %q", count, service))
		}
	}
	for _, caller := range o.Callers {
		if !broker.ValidCaller(caller) || slices.Contains(brokerconf.SuiteUsers(), caller) {
			problems = append(problems, fmt.Errorf("STACK_CALLERS: %q must be lower-case letters, digits, - and _, and not one of the suite's own users", caller))
		}
	}
	for _, service := range []string{Owner, Worker, Party, Edge, Provider} {
		if _, err := os.Stat(filepath.Join(o.BinDir, service)); err != nil {
			problems = append(problems, fmt.Errorf("%s is not in %s: run make build", service, o.BinDir))
		}
	}
	o.Callers = slices.Compact(slices.Sorted(slices.Values(append([]string{DemoCaller}, o.Callers...))))
	o.Env = maps.Clone(o.Env)
	return o, errors.Join(problems...)
}

// checkOutsideServices refuses half a choice, which would otherwise run the demo
// while its user believed that it ran against the real thing.
func (o Options) checkOutsideServices() error {
	var problems []error
	for key, companions := range map[string][]string{
		"WALDUR_URL":  {"WALDUR_TOKEN"},
		"OIDC_ISSUER": {"OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET"},
	} {
		for _, companion := range companions {
			if o.setting(key) == "" && o.isSet(companion) {
				problems = append(problems, fmt.Errorf("%s: required, because %s is set", key, companion))
			}
		}
		if o.setting(key) != "" {
			if err := new(settings.WebURL).UnmarshalText([]byte(o.setting(key))); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", key, err))
			}
		}
	}
	return errors.Join(problems...)
}

func (o Options) setting(name string) string { return strings.TrimSpace(o.Env[name]) }

// isSet also counts a setting that is given as a file.
func (o Options) isSet(name string) bool {
	return o.setting(name) != "" || o.setting(name+"_FILE") != ""
}

func (o Options) usesStub() bool { return o.setting("WALDUR_URL") == "" }

func (o Options) usesOwnIssuer() bool { return o.setting("OIDC_ISSUER") == "" }

func (o Options) replicas(service string) []string {
	return replicaNames(service, cmp.Or(o.Replicas[service], 1))
}

func replicaNames(service string, count int) []string {
	names := []string{service}
	for n := 2; n <= count; n++ {
		names = append(names, fmt.Sprintf("%s-%d", service, n))
	}
	return names
}
