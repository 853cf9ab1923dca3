package broker

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/brokerv1"
	"roster.internal/contracts/deadline"
)

// DefaultTimeout applies, at both ends, to a request without a deadline.
const DefaultTimeout = 5 * time.Second

// Client makes requests as one caller. It is safe for concurrent use.
type Client struct {
	conn      *nats.Conn
	caller    string
	deadlines deadline.Pool

	// Propagate, if set before the first request, may add headers such as trace context.
	Propagate func(ctx context.Context, header nats.Header)
}

// Connect signs in to the broker as caller, and reconnects for as long as the client is open.
func Connect(url, caller, password string, options ...nats.Option) (*Client, error) {
	if !ValidCaller(caller) {
		return nil, fmt.Errorf("%q is not a caller name: use lower-case letters, digits, - and _", caller)
	}
	conn, err := nats.Connect(url, append([]nats.Option{
		nats.Name(caller),
		nats.UserInfo(caller, password),
		nats.CustomInboxPrefix(InboxPrefix(caller)),
		nats.MaxReconnects(-1),
		nats.SetCustomDialer(&gatheringDialer{net.Dialer{Timeout: nats.DefaultTimeout}}),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("connect to the broker as %s: %w", caller, err)
	}
	return NewClient(conn, caller), nil
}

// NewClient uses a connection that was made with nats.CustomInboxPrefix(InboxPrefix(caller)).
func NewClient(conn *nats.Conn, caller string) *Client { return &Client{conn: conn, caller: caller} }

// Conn is the client's connection.
func (c *Client) Conn() *nats.Conn { return c.conn }

// Close closes the connection.
func (c *Client) Close() { c.conn.Close() }

// Operation is one request and its reply. Req and Resp are Protobuf message structs.
type Operation[Req, Resp any] struct {
	Service Service
	Name    string
}

// Message is a pointer to the Protobuf message struct T.
type Message[T any] interface {
	*T
	proto.Message
}

// NewOperation declares an operation, and has the compiler check its types.
func NewOperation[Req, Resp any, _ Message[Req], _ Message[Resp]](service Service, name string) Operation[Req, Resp] {
	return Operation[Req, Resp]{Service: service, Name: name}
}

// Subject is where caller sends the operation's requests.
func (op Operation[Req, Resp]) Subject(caller string) string {
	return string(op.Service) + "." + op.Name + "." + caller
}

// Call sends the request once and waits for the reply. Any error is an *Error.
func (op Operation[Req, Resp]) Call(ctx context.Context, client *Client, request *Req) (*Resp, error) {
	response := new(Resp)
	if err := op.CallInto(ctx, client, request, response); err != nil {
		return nil, err
	}
	return response, nil
}

// CallInto is Call for one who reuses replies. The response must be empty, and is of no use after an error.
func (op Operation[Req, Resp]) CallInto(ctx context.Context, client *Client, request *Req, response *Resp) error {
	return client.call(ctx, op.Subject(client.caller), any(request).(proto.Message), any(response).(proto.Message))
}

func (c *Client) call(ctx context.Context, subject string, request, response proto.Message) error {
	body, err := Marshal(request)
	if err != nil {
		return localError(InvalidArgument, "encode a request for "+subject, err)
	}
	message := &nats.Msg{Subject: subject, Data: body, Header: nats.Header{}}
	if c.Propagate != nil {
		c.Propagate(ctx, message.Header)
	}
	switch end, ok := ctx.Deadline(); {
	case ok:
		message.Header.Set(TimeoutHeader, strconv.FormatInt(max(time.Until(end).Milliseconds(), 1), 10)+"ms")
	case ctx.Done() == nil:
		// Nothing else can end this request, so it needs no timer of its own.
		ctx = c.deadlines.At(time.Now().Add(DefaultTimeout))
	default:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, DefaultTimeout)
		defer cancel()
	}

	reply, err := c.conn.RequestMsgWithContext(ctx, message)
	if err != nil {
		return localError(Unavailable, "no reply on "+subject, err)
	}
	if code := reply.Header.Get(ErrorHeader); code != "" {
		var failure brokerv1.Error
		_ = proto.Unmarshal(reply.Data, &failure) // The header decides; the body only explains.
		return &Error{Code: Code(code), Message: failure.GetMessage()}
	}
	if err := Unmarshal(reply.Data, response); err != nil {
		return localError(Unavailable, "malformed reply on "+subject, err)
	}
	return nil
}

func localError(code Code, doing string, cause error) *Error {
	return &Error{Code: code, Message: doing + ": " + cause.Error(), cause: cause}
}
