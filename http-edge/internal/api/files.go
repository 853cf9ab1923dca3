package api

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"path"
	"strings"

	"github.com/gofiber/fiber/v2"

	"roster.internal/contracts/httpapi"
)

// files is everything that is served unchanged.
type files struct {
	index, document *file
	// assets is the rest of the page, by URL path.
	assets map[string]*file
}

type file struct {
	contentType, cacheControl, etag string
	plain, gzipped                  []byte
}

func loadFiles(page fs.FS) (files, error) {
	loaded := files{document: newFile(httpapi.Active, "application/yaml"), assets: map[string]*file{}}
	err := fs.WalkDir(page, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(page, name)
		if err != nil {
			return err
		}
		found := newFile(content, cmp.Or(mime.TypeByExtension(path.Ext(name)), fiber.MIMEOctetStream))
		if strings.HasPrefix(name, "assets/") { // Their names change with their content.
			found.cacheControl = "public, max-age=31536000, immutable"
		}
		loaded.assets["/"+name] = found
		return nil
	})
	if err != nil {
		return files{}, fmt.Errorf("load the web page: %w", err)
	}
	if loaded.index = loaded.assets["/index.html"]; loaded.index == nil {
		return files{}, errors.New("load the web page: it has no index.html")
	}
	return loaded, nil
}

func newFile(content []byte, contentType string) *file {
	var gzipped bytes.Buffer
	writer := gzip.NewWriter(&gzipped)
	_, _ = writer.Write(content) // A buffer takes everything.
	_ = writer.Close()
	sum := sha256.Sum256(content)
	return &file{contentType: contentType, cacheControl: "no-cache", etag: fmt.Sprintf(`W/"%x"`, sum[:12]), plain: content, gzipped: gzipped.Bytes()}
}

func (f *file) serve(_ context.Context, c *fiber.Ctx) error {
	protectDocument(c)
	c.Set(fiber.HeaderCacheControl, f.cacheControl)
	c.Set(fiber.HeaderETag, f.etag)
	c.Set(fiber.HeaderVary, fiber.HeaderAcceptEncoding)
	if strings.Contains(c.Get(fiber.HeaderIfNoneMatch), f.etag) {
		c.Status(fiber.StatusNotModified)
		return nil
	}
	c.Set(fiber.HeaderContentType, f.contentType)
	if len(f.gzipped) < len(f.plain) && c.Get(fiber.HeaderAcceptEncoding) != "" && c.AcceptsEncodings("gzip") != "" {
		c.Set(fiber.HeaderContentEncoding, "gzip")
		return c.Send(f.gzipped)
	}
	return c.Send(f.plain)
}
