package wire

import (
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// full sets every field, so that one which is added to the message and not to readMotion is noticed.
func full[M proto.Message](message M, value int32) M {
	m := message.ProtoReflect()
	for i := range m.Descriptor().Fields().Len() {
		if field := m.Descriptor().Fields().Get(i); field.Kind() == protoreflect.Uint32Kind {
			m.Set(field, protoreflect.ValueOfUint32(uint32(value)+uint32(i)))
		} else {
			m.Set(field, protoreflect.ValueOfInt32(value+int32(i)))
		}
	}
	return message
}

func FuzzMotionIsReadAsTheLibraryReadsIt(f *testing.F) {
	for _, message := range []proto.Message{full(new(Steer), -9), full(new(Move), -1<<31), &Steer{Dx: 1}, &Move{Epoch: new(uint32(0))}, &Move{Seq: 1}} {
		f.Add(Protobuf.Marshal(message))
	}
	for _, odd := range []string{"", "\x08", "\x00\x01", "\x10\xff\xff\xff\xff\xff\x01", "\x08\x01\x08\x02", "\x0a\x01a", "\x78\x01"} {
		f.Add([]byte(odd))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, got := range []proto.Message{full(new(Steer), 77), full(new(Move), 77)} { // The server uses one again and again.
			want := proto.Clone(got)
			err, wantErr := Protobuf.Unmarshal(data, got), protobufReader.Unmarshal(data, want)
			if (err == nil) != (wantErr == nil) || err == nil && !proto.Equal(got, want) {
				t.Errorf("got %v and %v, want %v and %v", got, err, want, wantErr)
			}
		}
	})
}
