// Command compose prints the broker configuration of the Compose stack, whose
// passwords come from the broker's environment. `make generate` runs it.
package main

import (
	"fmt"
	"log"

	"roster.internal/devstack/stack"
	"roster.internal/shared/brokerconf"
)

func main() {
	var users []brokerconf.User
	for _, name := range append(brokerconf.SuiteUsers(), stack.DemoCaller) {
		variable := "$" + stack.PasswordVariable(name)
		users = append(users, brokerconf.User{Name: name, Password: variable, EventReader: name == stack.DemoCaller})
	}
	config, err := brokerconf.Render(users)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(config)
}
