// Command reference writes the settings reference to the file in its first argument, from the --help of the programs
// in the others. `make generate` runs it.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const introduction = "# Settings\n\n" +
	"<!-- Written by `make generate` from each program's --help. Edit the `help` tags in the code. -->\n\n" +
	"Every program reads its settings from the environment, once, at start. A service names all the bad ones and exits with 2.\n\n" +
	"- Spaces around a value are dropped, unless it must be exact. An empty value counts as unset.\n" +
	"- A `_FILE` setting beside a secret names a file that holds it. Set one of the two.\n" +
	"- Durations are written as `90s`, `2m` or `1h30m`.\n" +
	"- Production refuses any secret that contains `insecure-demo`.\n\n" +
	"[Running](running.md) has the settings of Compose, and [Operating](operating.md#logs-and-traces) those of tracing.\n"

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: reference FILE PROGRAM...")
	}
	var programs []program
	for _, path := range os.Args[2:] {
		help, err := exec.Command(path, "--help").Output()
		if err != nil {
			log.Fatalf("%s --help: %v", path, err)
		}
		programs = append(programs, program{filepath.Base(path), string(help)})
	}
	page, err := render(programs)
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(introduction+page), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

type program struct{ name, help string }

// entry matches one setting as settings.Print writes it.
var entry = regexp.MustCompile(`(?m)^  ([A-Z][A-Z0-9_, ]*?)(?: \((required)\)| \(default (.*)\))?\n {6}(.*)$`)

var plainText = strings.NewReplacer("|", `\|`, "<", "&lt;", "$", `\$`, "*", `\*`)

// render lists each setting once, under the names of all the programs that take it.
func render(programs []program) (string, error) {
	var rows []string
	takenBy := map[string][]string{}
	for _, program := range programs {
		entries := entry.FindAllStringSubmatch(program.help, -1)
		if len(entries) == 0 {
			return "", fmt.Errorf("%s --help lists no settings", program.name)
		}
		for _, found := range entries {
			names, whenUnset := strings.ReplaceAll(found[1], ", ", "`, `"), found[2]
			if found[3] != "" {
				whenUnset = "`" + found[3] + "`"
			}
			row := fmt.Sprintf("| `%s` | %s | %s |\n", names, whenUnset, plainText.Replace(found[4]))
			if takenBy[row] == nil {
				rows = append(rows, row)
			}
			takenBy[row] = append(takenBy[row], program.name)
		}
	}

	var headings []string
	tables := map[string]string{}
	for _, row := range rows {
		heading := strings.Join(takenBy[row], ", ")
		if !slices.Contains(headings, heading) {
			headings = append(headings, heading)
		}
		tables[heading] += row
	}
	var page strings.Builder
	for _, heading := range headings {
		fmt.Fprintf(&page, "\n## %s\n\n| Setting | Default | Meaning |\n| --- | --- | --- |\n%s", heading, tables[heading])
	}
	return page.String(), nil
}
