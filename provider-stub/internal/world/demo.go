package world

import "fmt"

// DemoCustomer owns the demo data, and any Project for which no customer is named.
var DemoCustomer = numberedID(0xc1, 1)

// AddDemo fills an empty World with a small research centre.
func (w *World) AddDemo() error {
	type seat struct{ username, role string }
	projects := []struct {
		name    string
		team    []seat
		invited []Terms
	}{
		{
			"Glacier models",
			[]seat{{"alice", Manager}, {"bob", Member}, {"carol", Admin}, {"7f3a9c@aai.example.invalid", Member}},
			[]Terms{{Email: "ingrid.holm@example.invalid"}, {Email: "tomas.ruiz@example.invalid", Role: Manager}},
		},
		{"Protein folding atlas", []seat{{"carol", Manager}, {"alice", Member}, {"dave", Member}}, []Terms{{Email: "mei.tan@example.invalid"}}},
		{"Baltic Sea currents", []seat{{"alice", Manager}, {"dave", Admin}}, nil},
		{"Nordic speech corpus", []seat{{"dave", Manager}, {"bob", Member}}, nil},
	}
	commands := []Command{CreateCustomer(DemoCustomer, "Northern Research Computing Centre", "erin")}
	for i, p := range projects {
		id := numberedID(0xa1, i+1)
		commands = append(commands, CreateProject(id, DemoCustomer, p.name))
		for _, seat := range p.team {
			commands = append(commands, GrantRole(id, seat.username, seat.role, 0))
		}
		for _, terms := range p.invited {
			commands = append(commands, Invite(id, []ID{NewID()}, terms))
		}
	}
	for _, command := range commands {
		if _, err := w.Do(command); err != nil {
			return fmt.Errorf("add demo data: %w", err)
		}
	}
	return nil
}
