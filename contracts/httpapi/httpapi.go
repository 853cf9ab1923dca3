// Package httpapi embeds the browser contract: the OpenAPI documents and their JSON examples.
package httpapi

import (
	"embed"
	"fmt"
)

// Active is the OpenAPI document, in YAML, of everything the edge serves.
//
//go:embed openapi.yaml
var Active []byte

// Preview is a standalone OpenAPI document, in YAML, of just the members and invitations reads.
//
//go:embed preview.yaml
var Preview []byte

//go:embed examples/*.json
var examples embed.FS

// Example returns a copy of the named JSON example: members, members-empty, members-name-absent,
// invitations or invitations-empty. Any other name gives an error that wraps fs.ErrNotExist.
func Example(name string) ([]byte, error) {
	body, err := examples.ReadFile("examples/" + name + ".json")
	if err != nil {
		return nil, fmt.Errorf("example %q: %w", name, err)
	}
	return body, nil
}
