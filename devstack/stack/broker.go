package stack

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roster.internal/shared/brokerconf"
	"roster.internal/shared/localserver"
)

const clusterSize = 3

// NodeCommand is the argument that makes devstack call RunNode with the next one.
const NodeCommand = "nats-node"

// addBroker starts the embedded server, or gets the nodes ready to start.
func (s *Stack) addBroker() error {
	var users []brokerconf.User
	for _, name := range slices.Sorted(maps.Keys(s.Passwords)) {
		users = append(users, brokerconf.User{Name: name, Password: s.Passwords[name], EventReader: slices.Contains(s.options.Callers, name)})
	}
	if s.options.NATSNodes == 0 {
		config, err := localserver.NATSOptions{Dir: s.path(NATS), Port: s.state.port(NATS), Users: users}.Config()
		if err != nil {
			return err
		}
		s.embedded, err = localserver.StartNATS(config, s.path(NATS+".log"))
		return err
	}

	nodes := replicaNames(NATS, s.options.NATSNodes)
	var routes []string
	for _, name := range nodes {
		routes = append(routes, brokerconf.Quote("nats://route:"+s.state.secret("routes")+"@"+s.state.addr(name+" routes")))
	}
	for _, name := range nodes {
		config, err := localserver.NATSOptions{Dir: s.path(filepath.Join("cluster", name)), Port: s.state.port(name), Users: users}.Config()
		if err != nil {
			return err
		}
		monitor := s.state.addr(name + " ops")
		config += fmt.Sprintf("server_name: %q\nhttp: %q\n", name, monitor)
		if len(nodes) > 1 {
			config += fmt.Sprintf(clusterConfig, s.state.addr(name+" routes"), s.state.secret("routes"), strings.Join(routes, ", "))
		}
		configFile := s.path(name + ".conf")
		if err := writePrivate(configFile, config); err != nil {
			return err
		}
		s.add(NATS, name, localserver.Program{
			Path:  filepath.Join(s.options.BinDir, "devstack"),
			Args:  []string{NodeCommand, configFile},
			Env:   []string{"GOGC=" + s.options.setting("GOGC"), "GOMAXPROCS=" + s.options.setting("GOMAXPROCS")},
			Ready: answersOK("http://" + monitor + "/healthz"),
		})
	}
	return nil
}

const clusterConfig = `cluster {
  name: "roster"
  listen: %q
  authorization { user: "route", password: %q }
  routes: [%s]
}
`

// RunNode is one NATS node, until ctx ends.
func RunNode(ctx context.Context, configFile string) error {
	config, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	node, err := localserver.StartNATS(string(config), strings.TrimSuffix(configFile, ".conf")+".log")
	if err != nil {
		return err
	}
	<-ctx.Done()
	node.Stop()
	return nil
}
