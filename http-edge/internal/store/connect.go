// Package store keeps in Valkey what the edge's replicas share: sessions, and the record of what has been used once.
package store

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/valkey-io/valkey-go"
)

// Options reads the settings of the connection. Each error begins with a setting's name, and none quotes the URL.
func Options(url, caFile string) (valkey.ClientOption, error) {
	options, err := valkey.ParseURL(url)
	if err != nil {
		return options, errors.New("VALKEY_URL: must be like redis://user:password@host:6379/0, or rediss:// for TLS")
	}
	if caFile != "" {
		if options.TLSConfig == nil {
			return options, errors.New("VALKEY_CA_FILE: needs a VALKEY_URL that begins with rediss://")
		}
		certificates, err := os.ReadFile(caFile)
		if err != nil {
			return options, fmt.Errorf("VALKEY_CA_FILE: %w", err)
		}
		options.TLSConfig.RootCAs = x509.NewCertPool()
		if !options.TLSConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return options, errors.New("VALKEY_CA_FILE: holds no PEM certificate")
		}
	}
	options.Sentinel.TLSConfig = options.TLSConfig
	// A cached session could outlive its sign-out.
	options.DisableCache = true
	// One small, pipelined connection: concurrent requests share its system calls.
	options.ForceSingleClient, options.AlwaysPipelining, options.PipelineMultiplex = true, true, -1
	options.ReadBufferEachConn, options.WriteBufferEachConn = 32<<10, 32<<10
	// Leave a frozen server within seconds.
	options.ConnWriteTimeout = 3 * time.Second
	// One retry covers a connection that has just broken. More would only delay the 503.
	options.RetryDelay = func(attempts int, _ valkey.Completed, _ error) time.Duration {
		if attempts > 1 {
			return -1
		}
		return 0
	}
	return options, nil
}

// Connect succeeds even while a standalone server is down, since the client dials again for each command.
func Connect(options valkey.ClientOption) (valkey.Client, error) {
	client, err := valkey.NewClient(options)
	if client == nil {
		return nil, err
	}
	return client, nil
}

// Reachable is a readiness check.
func Reachable(client valkey.Client) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := client.Do(ctx, client.B().Ping().Build()).Error(); err != nil {
			return fmt.Errorf("reach Valkey: %w", err)
		}
		return nil
	}
}

// hashedKey keeps secrets out of Valkey: whoever reads its data cannot present them.
func hashedKey(prefix, secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return string(base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, 64), prefix...), sum[:]))
}
