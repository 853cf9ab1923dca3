package main

// advice says in plain language why something is so, and what to do about it.
type advice struct {
	Cause  string `json:"cause,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

func adviceFor(code string) advice {
	if known, ok := adviceByCode[code]; ok {
		return known
	}
	return advice{"This rosterctl does not know the code " + code + ".", "Use the rosterctl of the services' release, and read their logs."}
}

const thenProbe = " Then run `rosterctl project probe --all-failed`."

// adviceByCode covers every failure, state, outage and reason that the services report, and what rosterctl concludes.
var adviceByCode = map[string]advice{
	// Why a read failed.
	"source_not_found": {
		"Waldur answers 404: the Project was deleted outright, or the token no longer sees it.",
		"If it exists, give the token access to it and run `rosterctl project probe`. If it is gone, run `rosterctl project withdraw` or `close`.",
	},
	"source_denied": {
		"Waldur refuses to show the token this Project or its team.",
		"Give the token's user a role that can view teams, such as customer owner or global support." + thenProbe,
	},
	"source_error": {
		"Waldur answered with an error, cut its answer short or took too long.",
		"Look for the request in the worker's log and Waldur's. Reads are retried; `rosterctl project probe` tries one now.",
	},
	"source_malformed": {
		"Waldur's answer is broken, too large, lacks a field or is about something else.",
		"The worker's log names the defect. Check Waldur's release and any proxy in front of it." + thenProbe,
	},
	"source_unstable": {
		"No two reads of the team agreed: it keeps changing, or Waldur's pages shift.",
		"Wait for the bulk change in Waldur to end, or stop the script that makes it." + thenProbe,
	},
	"foreign_scope": {
		"The Project now belongs to a Waldur customer that is not enrolled.",
		"Run `rosterctl sources enrol` for that customer, move the Project back, or run `rosterctl project withdraw`.",
	},
	"too_many_members": {
		"The team has more than 256 member rows, and Roster keeps no part of a team.",
		"Remove grants in Waldur or split the Project." + thenProbe,
	},
	"party_error": {
		"The Party service refused to resolve this team's users, or gave a malformed answer.",
		"Read the logs of the worker and the Party service." + thenProbe,
	},
	"clock_skew": {
		"The worker's clock is ahead of the owner's.",
		"Synchronise the clocks of their hosts." + thenProbe,
	},
	"commit_error": {
		"The owner could not store the read.",
		"Read the owner's log, and check its database for space and locks." + thenProbe,
	},

	// A Project's state.
	"importing": {
		"The Project is known and has not been read yet.",
		"Wait; `rosterctl status --watch` shows the progress. `rosterctl project probe` moves one Project to the front.",
	},
	"pending": {
		"A notice said that the Project has changed, and the read that follows it has not finished.",
		"This normally lasts under a second. If it stays, run `rosterctl doctor`.",
	},
	"expired": {
		"No read renewed the Project within the freshness budget: the worker is down, is waiting out an outage, or cannot keep up.",
		"Run `rosterctl doctor` and fix what it names. Renewal then resumes by itself.",
	},
	"corrupt": {
		"The Project's stored material breaks an invariant, as after an edit made in the database.",
		"Run `rosterctl project probe`: a complete read replaces it.",
	},

	// A service or a dependency.
	"broker_down": {
		"The broker cannot be reached, or refuses this login.",
		"Check that it is running, and the ROSTERCTL_NATS_ settings that `rosterctl --help` lists.",
	},
	"owner_down":  {"No project-owner is running, or none has reached its database and the broker.", "Start one, and read its log and its /readyz."},
	"worker_down": {"No source-worker is running, so nothing is renewed.", "Start one, and read its log and its /readyz."},
	"party_down": {
		"The Party service is down or has lost its database. Checks fail and nothing is renewed.",
		"Start it, and read its log and its /readyz. Renewal then resumes by itself.",
	},
	"unavailable": {
		"The service is overloaded, one of its dependencies failed, or it did not answer in time.",
		"Read its log and its /readyz, and try again. A command that changes something may have taken effect.",
	},
	"forbidden": {
		"This broker user is not granted the operator's operations.",
		"Sign in as rosterctl, or grant them in OWNER_GRANTS and PARTY_GRANTS.",
	},
	"provider_down": {
		"Waldur as a whole does not answer, so the worker has stopped reading and evidence expires.",
		"Check Waldur, WALDUR_URL and the network between. Renewal then resumes by itself.",
	},
	"token_rejected": {
		"Waldur answers 401: the token has expired, lapsed or been revoked.",
		"Put a new token in WALDUR_TOKEN_FILE, which is read again by itself, or set WALDUR_TOKEN and restart the worker.",
	},
	"token_weakened": {
		"The token works but no longer sees whole teams and all invitations, so its empty lists cannot be believed.",
		"Give its user back the customer owner or global support role, and check the token's scopes.",
	},
	"token_expiring": {
		"When the token expires, every Project goes stale within the freshness budget.",
		"Create a new token and put it in WALDUR_TOKEN_FILE, or set WALDUR_TOKEN and restart the worker.",
	},
	"scope_unreachable": {
		"The token cannot see all of this customer's Projects, teams and invitations.",
		"Check the customer's UUID and its subnet restriction, and give the token's user its owner role. Or run `rosterctl sources withdraw`.",
	},

	// Keeping up.
	"no_sources": {"Roster mirrors only the Waldur customers that are enrolled.", "Run `rosterctl sources enrol`, or set WALDUR_CUSTOMERS on the worker."},
	"rate_limit_too_low": {
		"The worker's rate limit allows too few requests to renew every Project within the freshness budget.",
		"Raise WALDUR_RATE_LIMIT, or OWNER_FRESHNESS_BUDGET (5m at most).",
	},
	"provider_too_slow": {
		"Waldur answers too slowly to renew every Project within the freshness budget.",
		"Raise WALDUR_CONCURRENCY if Waldur has room, speed Waldur up, or raise OWNER_FRESHNESS_BUDGET (5m at most).",
	},
	"outbox_stuck": {
		"Events are committed but not published, so followers fall behind. Checks are not affected.",
		"Read the owner's log. Check that JetStream is on, has space, and has NATS_STREAM_REPLICAS nodes.",
	},
	"quarantine": {
		"Webhook deliveries were malformed, or reused an identity with other content. They changed nothing.",
		"Run `rosterctl quarantine` for the reasons. Make the webhook send JSON; if the sender is not Waldur, change WORKER_NOTICE_SECRET.",
	},
	"notices_off": {
		"Without webhooks, a removal takes effect only with the next routine read.",
		"Set WORKER_NOTICE_ADDR and WORKER_NOTICE_SECRET, and register the webhook in Waldur.",
	},
	"notices_silent": {
		"Either no team has changed in the last 7 days, or Waldur's webhooks do not reach the worker.",
		"Change a team in Waldur and look again. If none arrives, check the webhook's URL, secret and event types.",
	},
	"notice_backlog": {
		"Deliveries are waiting for an outcome: there is a burst, or the worker cannot ask Waldur about them.",
		"None is lost for 24 hours. If the number does not fall, read the worker's log.",
	},

	// Roles and usernames.
	"unknown_mapped_role": {"The role mapping names a role that Waldur does not have.", "Correct the name in WALDUR_ROLES, or use the role's UUID."},
	"role_unsupported":    {"The Waldur role maps to no role of Roster's, so it grants nothing.", "Add it to WALDUR_ROLES, or give its holders a role that is mapped."},
	"no_administrator":    {"Nobody who has signed in holds a role that maps to project-administrator, so nobody can manage access.", "Give somebody PROJECT.MANAGER in Waldur, or have the manager sign in once."},
	"no_sign_ins":         {"Usernames can be compared with sign-ins only once somebody has signed in.", "Have a member of a Project sign in, and look again."},
	"usernames_mismatch": {
		"Either those who signed in are in no team, or Waldur's usernames are not the values of the configured claim.",
		"Compare `rosterctl party show` for one member with their username in Waldur, and set PARTY_USERNAME_CLAIM to the claim that equals it.",
	},
	"untrusted_issuer": {
		"Sign-ins from any other issuer than the trusted one are bound to nobody.",
		"Make PARTY_TRUSTED_ISSUER the same as the edge's OIDC_ISSUER.",
	},

	// Why a person is allowed or refused.
	"granted":           {"The person holds a role that grants this, in a Project whose evidence is fresh.", "None is needed. If a browser still refuses, check that they have accepted the policy."},
	"project_removed":   {"The Project has been deleted in Waldur.", "Recover it in Waldur, with its team. It comes back under the same id."},
	"project_closed":    {"An operator closed the Project, which is permanent.", "Create a new Project in Waldur."},
	"project_withdrawn": {"An operator withdrew the Project or its source.", "Run `rosterctl project reinstate`, or `rosterctl sources enrol` if the source is withdrawn."},
	"party_unknown":     {"Nobody has signed in under this id or name, and no mirrored team has such a username.", "Check the spelling; usernames are exact. Otherwise add the person to the team in Waldur and have them sign in."},
	"party_ineligible":  {"The person is suspended.", "Run `rosterctl party reinstate`."},
	"not_a_member":      {"The person is not in this Project's team. An invitation or a role in the customer does not count.", "Have a Project manager add them in Waldur."},
	"role_lacks_capability": {
		"The person is a developer, and only an administrator holds this capability.",
		"Give them a Waldur role that maps to project-administrator: PROJECT.MANAGER by default.",
	},
	"grant_expired": {"The person's grant has passed its expiry, even if Waldur still lists it.", "Extend the grant in Waldur, or grant the role again."},
	"binding_changed": {
		"The person's binding has changed since the Project was last read.",
		"A read follows within a second or two. If it does not, run `rosterctl project probe`.",
	},
	"never_signed_in": {
		"The person is in the team, but nobody has signed in with a claim that equals their Waldur username.",
		"Have them sign in once. If they have, run `rosterctl doctor` to check the claim.",
	},
	"no_provider_user": {
		"The person has signed in, but their claim equals the username of nobody in any mirrored team.",
		"Add them to the team in Waldur. If they are in it, their username there differs from the claim: run `rosterctl doctor`.",
	},
	"binding_ambiguous": {
		"Two Parties claim this username, or two Waldur users have had it, so Roster does not guess.",
		"`rosterctl party show` lists them. Run `rosterctl party suspend` for the wrong Party, or `rosterctl binding revoke` for the wrong user.",
	},
	"binding_revoked": {"An operator revoked the binding between the person and their Waldur user.", "Run `rosterctl binding lift`."},
}
