package settings

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// DemoSecretMark is in every secret that is published with the project. Production refuses them.
const DemoSecretMark = "insecure-demo"

// Secret is a setting that is never printed.
type Secret string

// Reveal gives the value.
func (s Secret) Reveal() string { return string(s) }

func (Secret) String() string { return "[secret]" }

// MarshalText keeps the value out of structured logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Address is a host:port to listen on.
type Address string

// UnmarshalText refuses what net.Listen would.
func (a *Address) UnmarshalText(text []byte) error {
	_, port, err := net.SplitHostPort(string(text))
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%q is not host:port", text)
	}
	*a = Address(text)
	return nil
}

// WebURL is an http or https URL with a lower-case host and without credentials, query or trailing slash.
type WebURL string

// UnmarshalText normalises the URL. Its errors leave the value out, in case it holds a password.
func (w *WebURL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(string(text))
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return errors.New("must be a URL that begins with http:// or https://")
	}
	if parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return errors.New("must not hold credentials, a query or a fragment")
	}
	parsed.Host = strings.ToLower(parsed.Host)
	*w = WebURL(strings.TrimRight(parsed.String(), "/"))
	return nil
}

// Exposed reports whether requests to the URL would cross a network unencrypted.
func (w WebURL) Exposed() bool {
	parsed, err := url.Parse(string(w))
	if err != nil || parsed.Scheme != "http" {
		return false
	}
	return parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback()
}
