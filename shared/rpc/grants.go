package rpc

import (
	"fmt"
	"slices"
	"strings"

	"roster.internal/contracts/broker"
)

// Grants lists the operations that each caller may use.
type Grants map[string][]string

// Extend adds grants written as "billing=reader;portal=GetProjects,CheckProjectCapability". Each name is a key of
// groups or one of the operations, in any letter case.
func (g Grants) Extend(text string, operations []string, groups map[string][]string) error {
	known := map[string][]string{}
	for _, operation := range operations {
		known[strings.ToLower(operation)] = []string{operation}
	}
	for group, members := range groups {
		known[group] = members
	}
	for _, entry := range strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		caller, list, _ := strings.Cut(entry, "=")
		caller = strings.ToLower(strings.TrimSpace(caller))
		names := strings.Fields(strings.ReplaceAll(list, ",", " "))
		if !broker.ValidCaller(caller) || len(names) == 0 {
			return fmt.Errorf("%q is not caller=Operation,Operation", entry)
		}
		for _, name := range names {
			granted, ok := known[strings.ToLower(name)]
			if !ok {
				return fmt.Errorf("%q, given to %s, is not an operation that can be granted", name, caller)
			}
			g[caller] = slices.Concat(g[caller], granted)
		}
	}
	return nil
}

func (g Grants) callersOf(operation string) map[string]bool {
	callers := map[string]bool{}
	for caller, operations := range g {
		callers[caller] = slices.Contains(operations, operation)
	}
	return callers
}
