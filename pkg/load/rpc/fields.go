package rpc

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// The messages of health checks and reflection are so small that they are read and written field by
// field. Their generated code would link all of grpc-go into the agent.

func textField(number protowire.Number, text string) []byte {
	return protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), text)
}

// values yields the encoded values of one field, up to the first thing that is not valid.
func values(message []byte, number protowire.Number, kind protowire.Type) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(message) > 0 {
			foundNumber, foundKind, size := protowire.ConsumeField(message)
			if size < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(message)
			if foundNumber == number && foundKind == kind && !yield(message[tag:size]) {
				return
			}
			message = message[size:]
		}
	}
}

func numberField(message []byte, number protowire.Number) (value uint64) {
	for encoded := range values(message, number, protowire.VarintType) {
		value, _ = protowire.ConsumeVarint(encoded)
	}
	return value
}

func bytesFields(message []byte, number protowire.Number) (found [][]byte) {
	for encoded := range values(message, number, protowire.BytesType) {
		value, _ := protowire.ConsumeBytes(encoded)
		found = append(found, value)
	}
	return found
}
