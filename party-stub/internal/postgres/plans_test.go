package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"roster.internal/party-stub/internal/party"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type plan struct {
	Type     string `json:"Node Type"`
	Relation string `json:"Relation Name"`
	Lookup   string `json:"Index Cond"`
	Plans    []plan
}

func (p plan) wholeScans() (scans []string) {
	if (strings.Contains(p.Type, "Index") && p.Lookup == "" || p.Type == "Seq Scan") && p.Relation != "matching" {
		scans = append(scans, p.Type+" "+p.Relation)
	}
	for _, inner := range p.Plans {
		scans = append(scans, inner.wholeScans()...)
	}
	return scans
}

// A plan is made while the tables are nearly empty, and is still in use when an import has filled them.
func TestPlansMadeOnSmallTablesLookEveryRowUp(t *testing.T) {
	for name, statistics := range map[string]string{"never analysed": "SELECT", "analysed": "VACUUM ANALYZE"} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			store, err := Open(testenv.Postgres(t)+"&pool_max_conns=1", party.Trust{Issuer: "https://aai", Claim: "sub"}, "1")
			require.NoError(t, err)
			defer store.Close()
			require.NoError(t, store.Prepare(ctx))
			store.pool.Reset() // Forgets the statements of start-up.

			report := party.Report{UserKey: party.UserKey{UserID: "u1"}, Username: "alice"}
			_, err = store.Resolve(ctx, []party.Report{report})
			require.NoError(t, err)
			record, err := store.SignIn(ctx, party.Identity{Username: "alice"})
			require.NoError(t, err)
			_, _, err = store.Changes(ctx, 0, 10)
			require.NoError(t, err)
			_, err = store.Suspend(ctx, record.ID)
			require.NoError(t, err)

			conn, err := store.pool.Acquire(ctx)
			require.NoError(t, err)
			defer conn.Release()
			_, err = store.loadStandings(ctx, conn.Conn(), []party.ID{record.ID}, nil)
			require.NoError(t, err)
			_, err = conn.Exec(ctx, statistics)
			require.NoError(t, err)

			rows, _ := conn.Query(ctx, `SELECT name, statement, cardinality(parameter_types) FROM pg_prepared_statements WHERE statement LIKE '%$1%'`, pgx.QueryExecModeSimpleProtocol)
			statements, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
				Name, SQL  string
				Parameters int
			}])
			require.NoError(t, err)
			require.Greater(t, len(statements), 8)
			for _, statement := range statements {
				var explained []struct{ Plan plan }
				explain := fmt.Sprintf(`EXPLAIN (FORMAT JSON) EXECUTE %s (NULL%s)`, statement.Name, strings.Repeat(", NULL", statement.Parameters-1))
				require.NoError(t, conn.QueryRow(ctx, explain, pgx.QueryExecModeSimpleProtocol).Scan(&explained))
				require.Empty(t, explained[0].Plan.wholeScans(), statement.SQL)
			}
		})
	}
}
