// The baseline plugin holds the match handlers that Douki is measured against, and RPCs that look
// inside the server. Only the benchmarks load it, beside douki.so.
package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	goruntime "runtime"
	"runtime/pprof"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"
)

type rpc = func(context.Context, runtime.Logger, *sql.DB, runtime.NakamaModule, string) (string, error)

// InitModule is what Nakama calls in every Go plugin at start-up.
func InitModule(_ context.Context, _ runtime.Logger, _ *sql.DB, _ runtime.NakamaModule, initializer runtime.Initializer) error {
	return errors.Join(
		initializer.RegisterMatch("floor", handlerOf(newFloor)),
		initializer.RegisterMatch("plain_strict", handlerOf(newPlainStrict)),
		initializer.RegisterMatch("naive_world", handlerOf(newNaiveWorld)),
		initializer.RegisterRpc("bench_create", create),
		initializer.RegisterRpc("bench_busy", answering(busy)),
		initializer.RegisterRpc("bench_memory", answering(memory)),
		initializer.RegisterRpc("bench_profile", answering(profile)),
	)
}

// create takes a handler's name and a Douki config, and returns a match id.
func create(ctx context.Context, _ runtime.Logger, _ *sql.DB, nk runtime.NakamaModule, payload string) (string, error) {
	var request struct{ Handler, Config string }
	if err := json.Unmarshal([]byte(payload), &request); err != nil {
		return "", err
	}
	return nk.MatchCreate(ctx, request.Handler, map[string]any{"config": request.Config})
}

func answering[Answer any](answer func(context.Context, runtime.NakamaModule, string) (Answer, error)) rpc {
	return func(ctx context.Context, _ runtime.Logger, _ *sql.DB, nk runtime.NakamaModule, payload string) (string, error) {
		value, err := answer(ctx, nk, payload)
		if err != nil {
			return "", err
		}
		data, err := json.Marshal(value)
		return string(data), err
	}
}

// busy reports whether any match handler is running.
func busy(ctx context.Context, nk runtime.NakamaModule, _ string) (bool, error) {
	matches, err := nk.MatchList(ctx, 1, true, "", nil, nil, "")
	return len(matches) > 0, err
}

// memory is the bytes of live heap and of stacks.
func memory(context.Context, runtime.NakamaModule, string) (uint64, error) {
	goruntime.GC()
	goruntime.GC() // The second empties the pools.
	var stats goruntime.MemStats
	goruntime.ReadMemStats(&stats)
	return stats.HeapAlloc + stats.StackInuse, nil
}

// profile takes a duration, and returns the server's CPU profile for that long.
func profile(_ context.Context, _ runtime.NakamaModule, payload string) ([]byte, error) {
	length, err := time.ParseDuration(payload)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := pprof.StartCPUProfile(&out); err != nil {
		return nil, err
	}
	time.Sleep(length)
	pprof.StopCPUProfile()
	return out.Bytes(), nil
}

// main never runs. It lets `go build ./...` and `go vet` treat the plugin like any other package.
func main() {}
