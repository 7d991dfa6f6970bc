package preflight

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/douki/douki/internal/config/operator"
)

// check lays configs over Nakama's defaults, as its --config does.
func check(t *testing.T, configs ...string) (Faults, Nakama) {
	t.Helper()
	nakama, env := Nakama{"match.input_queue_size": "128", "socket.outgoing_queue_size": "64"}, map[string]string{}
	for _, key := range publishedKeys {
		nakama[key.name] = key.value
	}
	var lay func(name string, value any)
	lay = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for inner, value := range value {
				lay(strings.TrimPrefix(name+"."+inner, "."), value)
			}
		case []any:
			for _, entry := range value {
				name, value, _ := strings.Cut(entry.(string), "=")
				env[name] = value
			}
		default:
			nakama[name] = fmt.Sprint(value)
		}
	}
	for _, text := range configs {
		var config map[string]any
		if err := yaml.Unmarshal([]byte(text), &config); err != nil {
			t.Fatalf("%v:\n%s", err, text)
		}
		lay("", config)
	}
	settings, err := operator.Load(env)
	if err != nil {
		t.Fatal(err)
	}
	faults, _ := errors.AsType[Faults](Check(nakama, &settings))
	return faults, nakama
}

func mustProduce(t *testing.T, host string) string {
	t.Helper()
	config, err := Production(host)
	if err != nil {
		t.Fatal(err)
	}
	return string(config)
}

func TestEachFaultIsNamedAndItsAdviceMendsIt(t *testing.T) {
	file, err := os.ReadFile("../../local.yml")
	if err != nil {
		t.Fatal(err)
	}
	local, live := string(file), mustProduce(t, "play.example.com")
	const open = "{socket: {address: ''}, console: {address: 192.0.2.1}, metrics: {prometheus_port: 9100}, " +
		"runtime: {env: ['DOUKI_UDP_LISTEN=:7352', 'DOUKI_WEBTRANSPORT_LISTEN=[::]:7355']}}"
	for _, c := range []struct {
		configs []string
		want    string
	}{
		{[]string{local}, ""},
		{[]string{live}, ""},
		{[]string{local, "{socket: {address: '[::1]'}, console: {address: localhost}, logger: {level: debug}}"}, ""},
		{[]string{local, open}, "socket.address console.address metrics.prometheus_port runtime.env runtime.env"},
		{[]string{local, open, "runtime: {env: [DOUKI_DEVELOPMENT=isolated]}"}, ""},
		{[]string{"runtime: {env: [DOUKI_DEVELOPMENT=isolated]}"}, "shutdown_grace_sec match.input_queue_size match.call_queue_size"},
		{[]string{live, "{logger: {level: Debug}, session: {single_socket: true}}"}, "logger.level session.single_socket"},
		{[]string{live, "{matchmaker: {rev_precision: false}, tracker: {event_queue_size: 1024}}"}, "tracker.event_queue_size matchmaker.rev_precision"},
		{[]string{live, "{matchmaker: {rev_precision: false}, runtime: {env: [DOUKI_HOOKS=]}}"}, ""},
	} {
		faults, _ := check(t, c.configs...)
		var names []string
		for _, fault := range faults {
			names = append(names, fault.name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%q: the faults are %q, not %q", c.configs[1:], got, c.want)
		} else if faults != nil {
			lines := strings.Split(faults.Advice(), "\n\n")[1]
			if left, _ := check(t, append(c.configs, lines)...); left != nil {
				t.Errorf("after adding\n%s\n%v", lines, left)
			}
		}
	}
}

func TestPublishedKeysAreRefusedOneByOne(t *testing.T) {
	for _, key := range publishedKeys {
		section, name, _ := strings.Cut(key.name, ".")
		faults, _ := check(t, mustProduce(t, "::1"), fmt.Sprintf("%s: {%s: %s}", section, name, key.value))
		if len(faults) != 1 || !strings.Contains(faults.Error(), key.name) || !strings.Contains(faults.Advice(), key.name) {
			t.Errorf("%s: %v", key.name, faults)
		}
	}
}

func TestEverySecretIsFresh(t *testing.T) {
	seen := map[string]bool{}
	for range 2 {
		_, nakama := check(t, mustProduce(t, " [2001:DB8::1]\r\n"))
		for _, key := range publishedKeys {
			if secret := nakama[key.name]; len(secret) != 32 || seen[secret] {
				t.Errorf("%s is %q", key.name, secret)
			}
			seen[nakama[key.name]] = true
		}
	}
}

func FuzzAHostIsRefusedOrGivesAConfigThatPasses(f *testing.F) {
	for _, host := range []string{"", "0.0.0.0", "https://a.test", "a.test:7350", "a.test\nname: b", "a #b", "fe80::1%a: b", "192.0.2.1"} {
		f.Add(host)
	}
	f.Fuzz(func(t *testing.T, host string) {
		if config, err := Production(host); err == nil {
			if faults, nakama := check(t, string(config)); faults != nil || nakama["name"] != "node1" {
				t.Errorf("%q: %v\n%s", host, faults, config)
			}
		}
	})
}

func TestReadFindsThePrivateConfig(t *testing.T) {
	type section struct {
		Size   int64    `yaml:"size"`
		On     bool     `yaml:"on"`
		List   []string `yaml:"list"`
		Hidden string   `yaml:"-"`
	}
	type config struct {
		Name    string   `yaml:"name"`
		Queue   *section `yaml:"queue"`
		Missing *section `yaml:"missing"`
	}
	type initializer struct{ config any }
	wrapper := struct{ inner any }{}
	got, err := Read(nil, wrapper, &initializer{&config{Name: "one", Queue: &section{Size: 7, On: true, Hidden: "x"}}})
	if want := (Nakama{"name": "one", "queue.size": "7", "queue.on": "true"}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", slices.Sorted(maps.Keys(got)), err)
	}
	if _, err := Read(wrapper); err == nil {
		t.Error("a server whose settings cannot be read would start unchecked")
	}
}
