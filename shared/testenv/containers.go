package testenv

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"strconv"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"

	"roster.internal/shared/localserver"
)

// containers runs servers through testcontainers-go.
type containers struct{}

func (containers) postgres(ctx context.Context) (string, error) {
	return startContainer(ctx, cmp.Or(os.Getenv("POSTGRES_IMAGE"), "postgres:18-alpine"), "5432/tcp",
		func(ctx context.Context, addr string) error {
			return localserver.PingPostgres(ctx, postgresURL(addr, localserver.PostgresAdmin))
		},
		testcontainers.WithEnv(map[string]string{"POSTGRES_PASSWORD": password}),
		testcontainers.WithCmd(append([]string{"postgres"}, localserver.PostgresTuning(true)...)...),
	)
}

func (containers) valkey(ctx context.Context) (string, error) {
	return startContainer(ctx, cmp.Or(os.Getenv("VALKEY_IMAGE"), "valkey/valkey:9-alpine"), "6379/tcp",
		func(ctx context.Context, addr string) error {
			return localserver.PingValkey(ctx, localserver.ValkeyURL(addr, password, 0))
		},
		testcontainers.WithCmd("valkey-server", "--requirepass", password, "--save", "", "--databases", strconv.Itoa(localserver.ValkeyDatabases)),
	)
}

func startContainer(ctx context.Context, image, port string, ping func(ctx context.Context, addr string) error, options ...testcontainers.ContainerCustomizer) (string, error) {
	options = append(options,
		testcontainers.WithExposedPorts(port),
		testcontainers.WithHostConfigModifier(func(config *container.HostConfig) {
			config.PortBindings = network.PortMap{network.MustParsePort(port): {{HostIP: netip.MustParseAddr("127.0.0.1")}}}
		}),
	)
	server, err := testcontainers.Run(ctx, image, options...)
	atExit(func() {
		if err := testcontainers.TerminateContainer(server); err != nil {
			fmt.Fprintf(os.Stderr, "remove the %s container: %v\n", image, err)
		}
	})
	if err != nil {
		return "", fmt.Errorf("run %s: %w", image, err)
	}
	var addr string
	err = localserver.Await(ctx, image, func(ctx context.Context) error {
		// The library's own endpoint names Docker's gateway when the tests seem to run in a container.
		published, err := server.MappedPort(ctx, port)
		if err != nil {
			return err
		}
		addr = localserver.Addr(int(published.Num()))
		return ping(ctx, addr)
	})
	return addr, err
}
