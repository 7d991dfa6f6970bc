package bench

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/load"
)

// colyseusLayouts are named in colyseus/layouts.js.
var colyseusLayouts = []string{"map, two uint16", "map, one uint32", "set, two uint16", "set, one uint32"}

const (
	// serverLayout is the one with which the whole server uses the least CPU.
	serverLayout = "set, one uint32"

	// The first two are of Colyseus's protocol, and the last is the type of a message in server.js.
	colyseusJoinRoom, colyseusDataBytes, colyseusMove = 10, 17, 1
)

// scripts runs those in one folder, which has their packages.
type scripts struct{ dir, node string }

func installScripts(ctx context.Context, folder string) (*scripts, error) {
	root, err := devserver.Root()
	if err != nil {
		return nil, err
	}
	c := &scripts{dir: filepath.Join(root, "internal/dev/bench", folder), node: filepath.Join(root, "tools/node22")}
	if _, err = c.run(ctx, nil, filepath.Join(root, "tools/install"), "node", "node22"); err == nil {
		_, err = c.run(ctx, nil, "npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund")
	}
	return c, err
}

// play gives a recording, as JSON, to measure.js.
func (c *scripts) play(ctx context.Context, recording []byte, mode, layout string) (result cost, err error) {
	out, err := c.run(ctx, recording, c.node, "measure.js", mode, layout)
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	return result, err
}

func (c *scripts) run(ctx context.Context, input []byte, name string, args ...string) ([]byte, error) {
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.dir, bytes.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w\n%.2000s", name, args, err, complaints.Bytes())
	}
	return out, nil
}

// side serves W, whose bots walk as Douki's do.
func (c *scripts) side(w config.Match) *side {
	settings := fmt.Sprintf(`{"layout": %q, "tickRate": %d, "cellSize": %d, "cellsAcross": %d}`, serverLayout, wTickRate, wCellSize, wCellsAcross)
	return &side{name: "colyseus", baseline: true, jit: true, tickRate: wTickRate, plan: load.Plan{Matches: 1, Players: wPlayers}, rival: &rival{
		command: func(ctx context.Context) (*exec.Cmd, error) {
			cmd := exec.CommandContext(ctx, c.node, filepath.Join(c.dir, "server.js"), settings)
			cmd.Env = append(cmd.Environ(), "NODE_ENV=production")
			return cmd, nil
		},
		join: func(ctx context.Context, address string, player int) (rivalBot, error) {
			at := aoi.Point{X: rand.Int32N(wCellSize * wCellsAcross), Y: rand.Int32N(wCellSize * wCellsAcross)}
			conn, err := joinColyseus(ctx, address, fmt.Sprintf(`{"x": %d, "y": %d}`, at.X, at.Y))
			return &colyseusBot{Conn: conn, walker: load.NewWalker(w, at, uint64(player))}, err
		},
	}}
}

type colyseusBot struct {
	*websocket.Conn
	walker *load.Walker
	out    []byte
}

func joinColyseus(ctx context.Context, address, options string) (*websocket.Conn, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/matchmake/joinOrCreate/world", strings.NewReader(options))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var seat struct{ ProcessID, RoomID, SessionID string }
	if err := json.NewDecoder(response.Body).Decode(&seat); err != nil {
		return nil, err
	}
	url := fmt.Sprintf("ws://%s/%s/%s?sessionId=%s", address, seat.ProcessID, seat.RoomID, seat.SessionID)
	conn, _, err := websocket.DefaultDialer.DialContext(ctx, url, nil) //nolint:bodyclose // The body is the socket.
	if err != nil {
		return nil, err
	}
	if _, first, err := conn.ReadMessage(); !bytes.HasPrefix(first, []byte{colyseusJoinRoom}) {
		return nil, fmt.Errorf("the room answers %q: %w", first, err)
	}
	return conn, conn.WriteMessage(websocket.BinaryMessage, []byte{colyseusJoinRoom})
}

func (b *colyseusBot) act() error {
	to := b.walker.Step()
	b.out = binary.LittleEndian.AppendUint32(append(b.out[:0], colyseusDataBytes, colyseusMove), uint32(to.Y<<16|to.X))
	return b.WriteMessage(websocket.BinaryMessage, b.out)
}

func (b *colyseusBot) hear() (int, error) {
	_, message, err := b.NextReader()
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(io.Discard, message)
	return int(size), err
}
