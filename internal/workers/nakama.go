package workers

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"
)

const nakamaTimeout = 30 * time.Second

// AnswerWith gives an Options.Answer that lets workers call Nakama's API. They hold the server's key, so they may call all of it.
func AnswerWith(nk runtime.NakamaModule) func(context.Context, *Version, string, []byte) (any, error) {
	return func(ctx context.Context, _ *Version, name string, body []byte) (any, error) {
		var call struct {
			Method string
			Args   []json.RawMessage
		}
		if err := json.Unmarshal(body, &call); err != nil || name != "nakama" {
			return nil, fmt.Errorf("the request %q is not one that this server takes", name)
		}
		ctx, cancel := context.WithTimeout(ctx, nakamaTimeout)
		defer cancel()
		results, err := callNakama(ctx, nk, call.Method, call.Args)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", call.Method, err)
		}
		return results, nil
	}
}

// callNakama passes zero for each argument that is left out.
func callNakama(ctx context.Context, nk runtime.NakamaModule, name string, args []json.RawMessage) (results []any, _ error) {
	declared, found := reflect.TypeFor[runtime.NakamaModule]().MethodByName(name)
	if !found {
		return nil, fmt.Errorf("runtime.NakamaModule has no such method")
	}
	var in []reflect.Value
	for parameter := range declared.Type.Ins() {
		value := reflect.New(parameter)
		if parameter == reflect.TypeFor[context.Context]() {
			value.Elem().Set(reflect.ValueOf(ctx))
		} else if len(args) > 0 {
			if err := json.Unmarshal(args[0], value.Interface()); err != nil {
				return nil, fmt.Errorf("it is a %v: %w", declared.Type, err)
			}
			args = args[1:]
		}
		in = append(in, value.Elem())
	}
	if len(args) > 0 {
		return nil, fmt.Errorf("there are too many arguments for a %v", declared.Type)
	}
	method := reflect.ValueOf(nk).MethodByName(name)
	call := method.Call
	if declared.Type.IsVariadic() {
		call = method.CallSlice
	}
	results = []any{}
	for _, out := range call(in) {
		if out.Type() != reflect.TypeFor[error]() {
			results = append(results, out.Interface())
		} else if !out.IsNil() {
			return nil, out.Interface().(error)
		}
	}
	return results, nil
}
