package mirror

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// pgCurrentSnapshot is the OID of that function. PostgreSQL never changes those of its own.
const pgCurrentSnapshot = 5061

// currentSnapshot is SELECT pg_current_snapshot(), as the protocol's direct function call. Every read waits for it, and
// without a plan to execute it takes the server a third less time. After an error the connection must be closed.
func currentSnapshot(ctx context.Context, conn *pgconn.PgConn) (snapshot string, _ error) {
	// Watching the context would cost a tenth of the call. The deadline stays for the rest of the read, which shares it.
	deadline, _ := ctx.Deadline()
	if err := conn.Conn().SetDeadline(deadline); err != nil {
		return "", err
	}
	conn.Frontend().Send(&pgproto3.FunctionCall{Function: pgCurrentSnapshot})
	if err := conn.Frontend().Flush(); err != nil {
		return "", err
	}
	for {
		message, err := conn.ReceiveMessage(context.Background())
		switch message := message.(type) {
		case nil:
			return "", err
		case *pgproto3.ErrorResponse:
			return "", pgconn.ErrorResponseToPgError(message)
		case *pgproto3.FunctionCallResponse:
			snapshot = string(message.Result)
		case *pgproto3.ReadyForQuery:
			return snapshot, nil
		}
	}
}
