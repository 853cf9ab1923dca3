package settings

import (
	"fmt"
	"io"
)

// Print lists settings for --help.
func Print(out io.Writer, described []Setting) {
	for _, setting := range described {
		line := "  " + setting.Name
		if setting.FromFile {
			line += ", " + setting.Name + "_FILE"
		}
		switch {
		case setting.Required:
			line += " (required)"
		case setting.Default != "":
			line += " (default " + setting.Default + ")"
		}
		fmt.Fprintf(out, "%s\n      %s\n", line, setting.Help)
	}
}
