// Package erasure takes a user's id and name out of the forms in which a match is kept. Their slot, inputs and
// picks stay, so the match still plays for everyone else.
package erasure

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/turncodec"
	"github.com/douki/douki/wire"
)

// Erasure is one user's. No method changes what it is given.
type Erasure struct {
	UserID string
	// StandIn is a random id that takes the user's place. It is as long as theirs, so it fits wherever that stood.
	StandIn string
	// Name is theirs in the match at hand, or "" if that is not known.
	Name string
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// IDsIn lists what may be user ids, in data of any format.
func IDsIn(data string) []string { return uuid.FindAllString(data, -1) }

// Forms are the ways in which the id can stand in data: as it is, and at each of the three offsets in base64, as JSON holds bytes.
func (e Erasure) Forms() [][]byte {
	forms := [][]byte{[]byte(e.UserID)}
	for skip := range min(3, len(e.UserID)/3) {
		whole := []byte(e.UserID[skip:])
		forms = append(forms, base64.StdEncoding.AppendEncode(nil, whole[:len(whole)/3*3]))
	}
	return forms
}

// IsIn reports whether the user's id stands anywhere in data, as it is.
func (e Erasure) IsIn(data []byte) bool { return bytes.Contains(data, []byte(e.UserID)) }

// IsInJSON also looks into the bytes that JSON holds.
func (e Erasure) IsInJSON(data []byte) bool {
	return slices.ContainsFunc(e.Forms(), func(form []byte) bool { return bytes.Contains(data, form) })
}

// Text replaces the id.
func (e Erasure) Text(text string) string { return strings.ReplaceAll(text, e.UserID, e.StandIn) }

// Bytes replaces the id, in data of any format. A name is too short to be found like that.
func (e Erasure) Bytes(data []byte) []byte {
	if !e.IsIn(data) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(e.UserID), []byte(e.StandIn))
}

// Among gives the erasure with the name that the user has among these players, unless it has one.
func (e Erasure) Among(players []*wire.Player) Erasure {
	for _, who := range players {
		if e.Name == "" && who.UserId == e.UserID {
			e.Name = who.Username
		}
	}
	return e
}

// Player gives a copy without the user's id and name.
func (e Erasure) Player(who *wire.Player) *wire.Player {
	who = proto.CloneOf(who)
	if who.UserId == e.UserID {
		who.UserId, who.Username = e.StandIn, ""
	}
	who.Data, who.Pick = e.Text(who.Data), e.Bytes(who.Pick)
	return who
}

// Players is Player for a list.
func (e Erasure) Players(players []*wire.Player) (erased []*wire.Player) {
	for _, who := range players {
		erased = append(erased, e.Player(who))
	}
	return erased
}

// Start takes a wire.Start in protobuf.
func (e Erasure) Start(data []byte) ([]byte, error) {
	if !e.IsIn(data) {
		return data, nil
	}
	var start wire.Start
	if err := proto.Unmarshal(data, &start); err != nil {
		return nil, fmt.Errorf("its Start is damaged: %w", err)
	}
	start.Players = e.Players(start.Players)
	return e.Bytes(wire.Protobuf.Marshal(&start)), nil
}

// End gives a copy whose result and message lack the id and the name.
func (e Erasure) End(end *wire.End) *wire.End {
	end = proto.CloneOf(end)
	end.Result, end.Message = e.Value(end.Result), string(e.Value([]byte(end.Message)))
	return end
}

// Ending takes a wire.End in protobuf, and the wire.Start that may have the user's name.
func (e Erasure) Ending(data, start []byte) []byte {
	began, end := new(wire.Start), new(wire.End)
	if len(data) == 0 || proto.Unmarshal(start, began) != nil || proto.Unmarshal(data, end) != nil {
		return e.Bytes(data)
	}
	return e.Bytes(wire.Protobuf.Marshal(e.Among(began.Players).End(end)))
}

// Turn takes a wire.Turn in protobuf. It leaves the ops alone.
func (e Erasure) Turn(data []byte) ([]byte, error) {
	if !e.IsIn(data) {
		return data, nil
	}
	var turn wire.Turn
	if err := proto.Unmarshal(data, &turn); err != nil {
		return nil, fmt.Errorf("a turn is damaged: %w", err)
	}
	turn.Joined = e.Players(turn.Joined)
	return wire.Protobuf.Marshal(&turn), nil
}

// Turns takes a wire.Turns in protobuf.
func (e Erasure) Turns(data []byte) (erased []byte, _ error) {
	for turn, err := range turncodec.Split(data) {
		if err == nil {
			turn, err = e.Turn(turn)
		}
		if err != nil {
			return nil, err
		}
		erased = turncodec.AppendTurn(erased, turn)
	}
	return erased, nil
}

// JSON takes a checkpoint or a payload of the outbox. It goes by their shape, and so keeps the fields of any version.
func (e Erasure) JSON(data []byte) ([]byte, error) {
	if len(data) == 0 {
		return data, nil
	}
	var document map[string]any
	if err := decode(data, &document); err != nil {
		return nil, fmt.Errorf("its JSON is damaged: %w", err)
	}
	if encoded, ok := document["start"].(string); ok {
		start, err := base64.StdEncoding.DecodeString(encoded)
		if err == nil {
			document["start"], err = e.Start(start)
		}
		if err != nil {
			return nil, err
		}
	}
	data, err := json.Marshal(e.value(document))
	// These are left of base64 that is only part of a string.
	standIns := Erasure{UserID: e.StandIn}.Forms()
	for i, form := range e.Forms() {
		data = bytes.ReplaceAll(data, form, standIns[i])
	}
	return data, err
}

func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// value clears the name beside the id, and goes into strings that hold JSON or bytes, such as a result.
func (e Erasure) value(v any) any {
	switch v := v.(type) {
	case map[string]any:
		if _, named := v["username"]; named && v["user_id"] == e.UserID {
			v["username"] = ""
		}
		for name, member := range v {
			v[name] = e.value(member)
		}
	case []any:
		for i, item := range v {
			v[i] = e.value(item)
		}
	case string:
		if decoded, err := base64.StdEncoding.DecodeString(v); err == nil && e.IsInJSON(decoded) {
			return e.nested(decoded)
		} else if e.IsInJSON([]byte(v)) {
			return string(e.nested([]byte(v)))
		}
	}
	return v
}

// nested writes JSON anew only if it must, since results are compared by their bytes.
func (e Erasure) nested(data []byte) []byte {
	var document any
	if data := e.Bytes(data); !bytes.Contains(data, []byte(`"username"`)) && !e.IsInJSON(data) {
		return data
	}
	if json.Valid(data) && decode(data, &document) == nil {
		data, _ = json.Marshal(e.value(document))
	}
	return e.Bytes(data)
}
