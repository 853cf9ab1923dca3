package stack

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"roster.internal/shared/localserver"
)

const oidcClientID = "roster"

// keptFor names the settings that only one service may see, by prefix.
var keptFor = map[string]string{
	"WALDUR_TOKEN":         Worker,
	"WORKER_NOTICE_SECRET": Worker,
	"OIDC_CLIENT_SECRET":   Edge,
	"ROSTERCTL_":           "",
}

// environment is one process's settings, starting from the user's.
type environment map[string]string

// fix sets what joins the parts, whatever the user's shell holds. Empty unsets.
func (e environment) fix(name, value string) {
	delete(e, name+"_FILE")
	e[name] = value
}

// offer sets what the user has not.
func (e environment) offer(name, value string) {
	if strings.TrimSpace(e[name]) == "" {
		e[name] = value
	}
}

func (e environment) pairs() []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		pairs = append(pairs, name+"="+e[name])
	}
	return pairs
}

func (s *Stack) addServices() {
	if s.options.usesStub() {
		s.addService(Provider, s.wireProvider)
	}
	s.addService(Owner, s.wireOwner)
	s.addService(Party, s.wireParty)
	s.addService(Edge, s.wireEdge)
	s.addService(Worker, s.wireWorker)
}

func (s *Stack) addService(service string, wire func(env environment, replica string)) {
	for _, name := range s.options.replicas(service) {
		env := environment{}
		maps.Copy(env, s.options.Env)
		for prefix, keeper := range keptFor {
			maps.DeleteFunc(env, func(key, _ string) bool { return keeper != service && strings.HasPrefix(key, prefix) })
		}
		ops := s.state.addr(name + " ops")
		env.fix("APP_ENV", "development")
		env.fix("OPS_ADDR", ops)
		env.fix("NATS_URL", s.NATSURL)
		env.fix("NATS_USER", service)
		env.fix("NATS_PASSWORD", s.Passwords[service])
		env.fix("NATS_CA_FILE", "")
		env.fix("NATS_STREAM_REPLICAS", strconv.Itoa(max(s.options.NATSNodes, 1)))
		wire(env, name)

		s.add(service, name, localserver.Program{
			Path:  filepath.Join(s.options.BinDir, service),
			Env:   env.pairs(),
			Ready: answersOK("http://" + ops + "/readyz"),
		}).OpsURL = "http://" + ops
	}
}

func (s *Stack) wireProvider(env environment, replica string) {
	env.fix("STUB_ADDR", s.state.addr(replica))
	env.fix("STUB_TOKEN", s.StubToken)
	env.offer("STUB_WEBHOOK_URL", s.NoticeURLs[0])
	env.offer("STUB_STATE_FILE", s.path(Provider+".json"))
	env.offer("STUB_DEMO", strconv.FormatBool(s.options.Demo))
}

func (s *Stack) wireOwner(env environment, _ string) {
	env.fix("OWNER_DATABASE_URL", s.OwnerDatabaseURL)
	env.fix("OWNER_GRANTS", strings.TrimSuffix(DemoCaller+"=reader;"+s.options.setting("OWNER_GRANTS"), ";"))
}

func (s *Stack) wireParty(env environment, replica string) {
	env.fix("PARTY_DATABASE_URL", s.PartyDatabaseURL)
	env.offer("PARTY_TRUSTED_ISSUER", s.Issuer)
	env.fix("PARTY_OIDC_ADDR", "")
	// There is one issuer URL, so one replica serves it.
	if !s.options.usesOwnIssuer() || replica != Party {
		return
	}
	env.fix("PARTY_OIDC_ADDR", s.state.addr(issuerPort))
	env.fix("PARTY_OIDC_ISSUER", s.Issuer)
	env.fix("PARTY_OIDC_CLIENT_ID", oidcClientID)
	env.fix("PARTY_OIDC_CLIENT_SECRET", s.state.secret("oidc client"))
	env.offer("PARTY_OIDC_REDIRECT_URLS", s.EdgeURL+"/auth/callback")
	if s.hasDemoTeams() {
		env.offer("PARTY_OIDC_USERS", demoUserChoices())
	}
}

func (s *Stack) wireEdge(env environment, replica string) {
	env.fix("EDGE_ADDR", s.state.addr(replica))
	env.fix("EDGE_PUBLIC_ORIGIN", s.EdgeURL)
	env.fix("VALKEY_URL", s.ValkeyURL)
	if s.options.usesOwnIssuer() {
		env.fix("OIDC_ISSUER", s.Issuer)
		env.fix("OIDC_CLIENT_ID", oidcClientID)
		env.fix("OIDC_CLIENT_SECRET", s.state.secret("oidc client"))
	}
}

func (s *Stack) wireWorker(env environment, replica string) {
	env.fix("WORKER_NOTICE_ADDR", s.state.addr(replica))
	env.fix("WORKER_NOTICE_SECRET", s.noticeSecret())
	env.fix("WALDUR_INSTANCE", s.Instance)
	if s.options.usesStub() {
		env.fix("WALDUR_URL", s.StubURL)
		env.fix("WALDUR_TOKEN", s.StubToken)
		env.offer("WALDUR_CUSTOMERS", DemoCustomer)
	}
}
