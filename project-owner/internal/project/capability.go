package project

import "slices"

// Roles is a set of canonical roles. A member row has one, or none when the provider's role is not supported.
type Roles uint8

// The roles.
const (
	Developer Roles = 1 << iota
	Administrator

	anyRole = Developer | Administrator
)

var roleNames = [anyRole + 1][]string{
	Developer:     {"developer"},
	Administrator: {"project-administrator"},
	anyRole:       {"developer", "project-administrator"},
}

// ParseRole reads one canonical role. The empty name gives no role.
func ParseRole(name string) (Roles, error) {
	for _, role := range []Roles{0, Developer, Administrator} {
		if role.String() == name {
			return role, nil
		}
	}
	return 0, Errorf(Invalid, "%.40q is not a role", name)
}

// Names lists the roles alphabetically. The list is shared, and must not be changed.
func (r Roles) Names() []string { return roleNames[r] }

// String names a single role.
func (r Roles) String() string {
	if names := roleNames[r]; len(names) == 1 {
		return names[0]
	}
	return ""
}

// Capability is something that a Party may do in a Project.
type Capability string

// The capabilities that guard Roster's own reads.
const (
	View         Capability = "project.view"
	ManageAccess Capability = "project.access.manage"
)

// holders says which roles hold each capability.
var holders = map[Capability]Roles{
	View:               anyRole,
	ManageAccess:       Administrator,
	"run.view":         anyRole,
	"run.create":       anyRole,
	"run.cancel":       anyRole,
	"workload.view":    anyRole,
	"workload.create":  anyRole,
	"workload.update":  anyRole,
	"workload.delete":  anyRole,
	"pipeline.view":    anyRole,
	"pipeline.create":  anyRole,
	"pipeline.update":  anyRole,
	"pipeline.delete":  anyRole,
	"pipeline.execute": anyRole,
}

var broadNames = map[string]Capability{
	"project.read":    View,
	"project.execute": "run.create",
	"project.manage":  ManageAccess,
}

// ParseCapability reads a capability or one of the broad names.
func ParseCapability(name string) (Capability, error) {
	if holders[Capability(name)] != 0 {
		return Capability(name), nil
	}
	if capability, ok := broadNames[name]; ok {
		return capability, nil
	}
	return "", Errorf(Invalid, "%.60q is not a capability", name)
}

// Capabilities lists, alphabetically, what the roles allow.
func (r Roles) Capabilities() []string {
	var held []string
	for capability, roles := range holders {
		if r&roles != 0 {
			held = append(held, string(capability))
		}
	}
	slices.Sort(held)
	return held
}
