package stack

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"roster.internal/shared/brokerconf"
	"roster.internal/shared/localserver"
)

const (
	demoInstance = "demo"
	issuerPort   = "issuer"
)

// chooseAddresses settles where everything listens and how it is reached.
func (s *Stack) chooseAddresses() error {
	if err := s.claimFixedPorts(); err != nil {
		return err
	}
	o, state := s.options, s.state

	for _, name := range o.replicas(Edge) {
		s.EdgeURLs = append(s.EdgeURLs, "http://"+state.addr(name))
	}
	s.EdgeURL = cmp.Or(strings.TrimRight(o.setting("EDGE_PUBLIC_ORIGIN"), "/"), s.EdgeURLs[0])
	for _, name := range o.replicas(Worker) {
		s.NoticeURLs = append(s.NoticeURLs, "http://"+state.addr(name)+"/notices/"+url.PathEscape(s.noticeSecret()))
	}
	var nodes []string
	for _, name := range replicaNames(NATS, o.NATSNodes) {
		nodes = append(nodes, "nats://"+state.addr(name))
	}
	s.NATSURL = strings.Join(nodes, ",")
	s.Passwords = map[string]string{}
	for _, user := range append(brokerconf.SuiteUsers(), o.Callers...) {
		s.Passwords[user] = state.secret("broker " + user)
	}

	// The demo's Projects stay apart from a real Waldur's: with nothing to renew
	// them they would go stale, and fail the lists of whoever is in them.
	ownerDatabase := "project_owner"
	if o.usesStub() {
		ownerDatabase += "_demo"
		s.StubURL, s.StubToken = "http://"+state.addr(Provider), cmp.Or(o.setting("STUB_TOKEN"), state.secret(Provider))
		s.Instance = cmp.Or(o.setting("WALDUR_INSTANCE"), demoInstance)
	} else {
		origin, _ := url.Parse(o.setting("WALDUR_URL")) // checked with the options
		s.Instance = cmp.Or(o.setting("WALDUR_INSTANCE"), strings.ToLower(origin.Hostname()))
	}
	s.AdminDatabaseURL = s.databaseURL(localserver.PostgresAdmin)
	s.OwnerDatabaseURL, s.PartyDatabaseURL = s.databaseURL(ownerDatabase), s.databaseURL("party_stub")
	s.ValkeyURL = localserver.ValkeyURL(state.addr(Valkey), state.secret(Valkey), 0)

	s.Issuer = o.setting("OIDC_ISSUER")
	if o.usesOwnIssuer() {
		s.Issuer = "http://" + state.addr(issuerPort)
	}
	// Kept at once: a database that is made with a password is lost without it.
	return state.save()
}

// claimFixedPorts checks the two ports that cannot simply move when they are taken.
func (s *Stack) claimFixedPorts() error {
	if port := s.options.Port; port != 0 {
		if err := localserver.CheckPort(port); err != nil {
			return fmt.Errorf("STACK_PORT: the edge cannot use port %d, choose another: %w", port, err)
		}
		s.state.Ports[Edge] = port
	}
	if port := s.state.Ports[issuerPort]; port != 0 && s.options.usesOwnIssuer() {
		if err := localserver.CheckPort(port); err != nil {
			return fmt.Errorf("the development identity provider needs port %d again, since its URL is part of each user's identity; free the port, or remove %s to start afresh: %w", port, s.Dir, err)
		}
	}
	return nil
}

// databaseURL names a database that has a user of the same name.
func (s *Stack) databaseURL(name string) string {
	return localserver.PostgresURL(s.state.addr(Postgres), name, s.state.secret(name), name)
}

func (s *Stack) noticeSecret() string {
	return cmp.Or(s.options.setting("WORKER_NOTICE_SECRET"), s.state.secret("notices"))
}
