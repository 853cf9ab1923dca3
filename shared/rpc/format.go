package rpc

import (
	"strings"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
)

// format is how the bodies of one request and its reply are encoded.
type format int

const (
	binaryFormat format = iota
	jsonFormat
)

func formatOf(request *nats.Msg) format {
	mediaType, _, _ := strings.Cut(header(request, broker.ContentTypeHeader), ";")
	if strings.EqualFold(strings.TrimSpace(mediaType), broker.JSONContentType) {
		return jsonFormat
	}
	return binaryFormat
}

func (f format) marshal(message proto.Message) ([]byte, error) {
	if f == jsonFormat {
		return protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(message)
	}
	return broker.Marshal(message)
}

// unmarshal refuses unknown JSON fields: a misspelt auth_version must not go unchecked.
func (f format) unmarshal(body []byte, message proto.Message) error {
	if f == jsonFormat && len(body) > 0 {
		return protojson.UnmarshalOptions{RecursionLimit: broker.MaxNesting}.Unmarshal(body, message)
	}
	return broker.Unmarshal(body, message)
}

type malformedBody struct{ cause error }

func (m malformedBody) Error() string {
	return "malformed body (Protobuf, or JSON with the header Content-Type: application/json): " + m.cause.Error()
}

// header finds a header in whatever letter case a person typed it.
func header(request *nats.Msg, name string) string {
	for key, values := range request.Header {
		if strings.EqualFold(key, name) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}
