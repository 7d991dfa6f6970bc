package workers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/wire/worker"
)

var errLost = errors.New("the worker was lost before it answered")

// requests are what a worker and the server ask of each other, outside the exchanges.
type requests struct {
	connection *connection
	// ctx ends when the worker is lost.
	ctx  context.Context
	fail context.CancelFunc

	mu      sync.Mutex
	lastID  uint32
	waiting map[uint32]chan *worker.Response
}

func (r *requests) init(c *connection) {
	r.connection, r.waiting = c, map[uint32]chan *worker.Response{}
	r.ctx, r.fail = context.WithCancel(context.Background())
}

func (r *requests) ask(ctx context.Context, name string, body any) (json.RawMessage, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	answered := make(chan *worker.Response, 1)
	r.mu.Lock()
	r.lastID++
	request := &worker.Request{Id: r.lastID, Name: name, Json: string(text)}
	r.waiting[request.Id] = answered
	r.mu.Unlock()
	defer r.take(request.Id)
	c := r.connection
	c.change(func() {
		c.next.Requests = append(c.next.Requests, request)
		if len(c.queued)+len(c.inHand) == 0 { // A request may be slow, so only an exchange shows that a worker has hung.
			c.queue(new(worker.Exchange), false)
		}
	})

	var response *worker.Response
	select {
	case response = <-answered:
	case <-r.ctx.Done():
		if len(answered) == 0 {
			return nil, errLost
		}
		response = <-answered
	case <-ctx.Done():
		return nil, fmt.Errorf("the worker has not answered %q in time", name)
	}
	switch {
	case response.Refusal != nil:
		return nil, game.Refusal(*response.Refusal)
	case response.Error != nil:
		return nil, errors.New(*response.Error)
	case response.Json == "":
		return json.RawMessage("null"), nil
	}
	return json.RawMessage(response.Json), nil
}

func (r *requests) take(id uint32) chan *worker.Response {
	r.mu.Lock()
	defer r.mu.Unlock()
	answered := r.waiting[id]
	delete(r.waiting, id)
	return answered
}

func (r *requests) hear(m *worker.FromWorker) {
	for _, response := range m.Responses {
		if answered := r.take(response.Id); answered != nil {
			answered <- response
		}
	}
	for _, request := range m.Requests {
		go func() {
			response := &worker.Response{Id: request.Id}
			answer, err := r.answer(request)
			if response.Json = string(answer); err != nil {
				response.Error = new(asText(err))
			}
			c := r.connection
			c.change(func() { c.next.Responses = append(c.next.Responses, response) })
		}()
	}
}

// asText makes an error fit a string of protobuf's.
func asText(err error) string { return strings.ToValidUTF8(err.Error(), "?") }

func (r *requests) answer(request *worker.Request) (_ []byte, err error) {
	hub := r.connection.version.hub
	defer telemetry.Recover(&err, hub.Log)
	answer, err := hub.Answer(r.ctx, r.connection.version, request.Name, []byte(request.Json))
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}
