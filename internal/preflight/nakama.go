// Package preflight keeps a node from starting on Nakama settings that would lose data or let strangers in.
// It also writes a config that passes.
package preflight

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// Nakama holds the server's settings that have a single value, by their names in its config, such as "console.port".
type Nakama map[string]string

// Read takes the settings from the first of Nakama's own objects, such as its initializer, that holds them.
//
// GetConfig leaves out the queues and the console, and parsing the arguments again could differ from what Nakama did with
// its files and flags. So this reads the private field. That is sound because a plugin loads in one build of Nakama alone.
func Read(holders ...any) (Nakama, error) {
	for _, holder := range holders {
		if value := follow(reflect.ValueOf(holder)); value.Kind() == reflect.Struct {
			settings := Nakama{}
			if settings.add("", follow(value.FieldByName("config"))); len(settings) > 0 {
				return settings, nil
			}
		}
	}
	return nil, errors.New("cannot read Nakama's settings; give Register the nk and the initializer that InitModule got")
}

func (n Nakama) add(prefix string, section reflect.Value) {
	if section.Kind() != reflect.Struct {
		return
	}
	for field, value := range section.Fields() {
		name := field.Tag.Get("yaml")
		switch value = follow(value); {
		case name == "" || name == "-":
		case value.Kind() == reflect.String, value.Kind() == reflect.Bool, value.CanInt():
			n[prefix+name] = fmt.Sprint(value)
		default:
			n.add(prefix+name+".", value)
		}
	}
}

func follow(value reflect.Value) reflect.Value {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	return value
}

// Int is 0 for a setting that is not a number.
func (n Nakama) Int(name string) int {
	number, _ := strconv.Atoi(n[name])
	return number
}
