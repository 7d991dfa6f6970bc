// Package erasure takes a user's id and name out of the forms in which a match is kept. Their slot, inputs and
// picks stay, so the match still plays for everyone else.
package erasure

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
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
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// IDsIn lists what may be user ids, in data of any format.
func IDsIn(data string) []string { return uuid.FindAllString(data, -1) }

// IsIn reports whether the user's id stands anywhere in data.
func (e Erasure) IsIn(data []byte) bool { return bytes.Contains(data, []byte(e.UserID)) }

// Text replaces the id.
func (e Erasure) Text(text string) string { return strings.ReplaceAll(text, e.UserID, e.StandIn) }

// Bytes replaces the id, in data of any format. A name is too short to be found like that.
func (e Erasure) Bytes(data []byte) []byte {
	if !e.IsIn(data) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(e.UserID), []byte(e.StandIn))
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

// JSON takes a checkpoint or the payload of an end call. It goes by their shape, and so keeps the fields of any version.
func (e Erasure) JSON(data []byte) ([]byte, error) {
	if len(data) == 0 {
		return data, nil
	}
	var document map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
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
	return e.Bytes(data), err
}

// value clears the name beside the id, and replaces the id in bytes such as a result.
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
		if decoded, err := base64.StdEncoding.DecodeString(v); err == nil && e.IsIn(decoded) {
			return e.Bytes(decoded)
		}
	}
	return v
}
