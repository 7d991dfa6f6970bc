package main

import (
	"encoding/json"
	"maps"
	"os"
	"strings"
	"testing"
)

type manifest struct {
	Name, Version                                   string
	Dependencies, PeerDependencies, DevDependencies map[string]string
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile("../../../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func readManifest(t *testing.T, path string) (m manifest) {
	t.Helper()
	if err := json.Unmarshal(read(t, path), &m); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return m
}

func TestThePackagesAgree(t *testing.T) {
	js, root := readManifest(t, "client/js/package.json"), readManifest(t, "package.json")
	if root.Name != js.Name || root.Version != js.Version ||
		!maps.Equal(root.Dependencies, js.Dependencies) || !maps.Equal(root.PeerDependencies, js.PeerDependencies) {
		t.Errorf("package.json has %v, but client/js/package.json has %v", root, js)
	}
	for tool, version := range root.DevDependencies {
		if js.DevDependencies[tool] != version {
			t.Errorf("package.json builds with %s %s, but client/js/package.json with %q", tool, version, js.DevDependencies[tool])
		}
	}
	if unity := readManifest(t, "client/csharp/package.json"); unity.Version != js.Version {
		t.Errorf("the Unity package is version %s, not %s", unity.Version, js.Version)
	}
	if !strings.Contains(string(read(t, "tools/nuget/Directory.Build.props")), "<Version>"+js.Version+"</Version>") {
		t.Errorf("the NuGet package is not version %s", js.Version)
	}
}
