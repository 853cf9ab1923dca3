// Package web embeds the built page. `make generate-web` rebuilds it from src.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var dist embed.FS

// Files holds index.html and assets/, whose file names carry a hash of their content.
var Files = func() fs.FS {
	files, err := fs.Sub(dist, "dist")
	if err != nil {
		panic(err) // Sub fails only on a malformed path.
	}
	return files
}()
