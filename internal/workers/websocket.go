package workers

import (
	"crypto/subtle"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// Path is that of the workers' WebSocket, on Nakama's API port.
	Path = "/douki/worker"
	// MaxMessageBytes bounds one message from a worker.
	MaxMessageBytes = 64 << 20

	bufferBytes = 64 << 10
	// pingInterval keeps a proxy from closing the connection of a worker that has no matches.
	pingInterval = 20 * time.Second
)

// Handler serves the workers that have this key.
func (h *Hub) Handler(key string) http.HandlerFunc {
	upgrader := websocket.Upgrader{ReadBufferSize: bufferBytes, WriteBufferSize: bufferBytes}
	return func(w http.ResponseWriter, r *http.Request) {
		if key == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+key)) != 1 {
			http.Error(w, "a worker needs the header Authorization: Bearer, and the server's HTTP key", http.StatusUnauthorized)
			return
		}
		conn, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return // Upgrade has answered.
		}
		conn.SetReadLimit(MaxMessageBytes)
		go func() {
			for conn.WriteControl(websocket.PingMessage, nil, time.Time{}) == nil {
				time.Sleep(pingInterval)
			}
		}()
		_ = h.Serve(webSocket{conn}) // It has logged why.
	}
}

type webSocket struct{ *websocket.Conn }

func (s webSocket) Read() ([]byte, error) {
	_, data, err := s.ReadMessage()
	return data, err
}

func (s webSocket) Write(data []byte) error { return s.WriteMessage(websocket.BinaryMessage, data) }
