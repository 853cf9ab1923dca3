package broker

import "google.golang.org/protobuf/proto"

// MaxNesting is well above the depth of any of our messages.
const MaxNesting = 16

// Marshal encodes a body, with the message's generated codec if it has one.
func Marshal(message proto.Message) ([]byte, error) {
	if generated, ok := message.(interface{ MarshalVT() ([]byte, error) }); ok {
		return generated.MarshalVT()
	}
	return proto.Marshal(message)
}

// Unmarshal decodes a body, which must not change afterwards. A generated codec leaves the message's strings
// pointing into it, and does not check that they are UTF-8.
func Unmarshal(body []byte, message proto.Message) error {
	if generated, ok := message.(interface{ UnmarshalVTUnsafe([]byte) error }); ok {
		return generated.UnmarshalVTUnsafe(body)
	}
	return proto.UnmarshalOptions{RecursionLimit: MaxNesting}.Unmarshal(body, message)
}
