package mono

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/douki/douki/internal/dev/devserver"
)

const standIn = "internal/dev/mono/testdata/unity"

// A Target is what Unity builds for, as the symbols that it then defines.
type Target string

// The targets for which the client's code differs.
const (
	Editor Target = "UNITY_5_3_OR_NEWER,UNITY_EDITOR,UNITY_WEBGL" // The editor keeps the symbol of the chosen platform.
	Player Target = "UNITY_5_3_OR_NEWER"
	WebGL  Target = "UNITY_5_3_OR_NEWER,UNITY_WEBGL"
)

// BuildForUnity compiles three assemblies into dir, as Unity would: the stand-in for the engine that is in testdata/unity,
// the client, and a program. It gives the program's path.
func BuildForUnity(ctx context.Context, dir string, target Target, sources ...string) (string, error) {
	root, err := devserver.Root()
	if err != nil {
		return "", err
	}
	if err := checkSeesEngine(root); err != nil {
		return "", err
	}
	arguments := append([]string{"-define:" + string(target)}, flags...)
	var binary string
	for _, assembly := range []struct {
		name, kind string
		sources    []string
	}{
		{"UnityEngine.dll", "library", []string{standIn + "/*.cs"}},
		{"Douki.dll", "library", library},
		{"program.exe", "exe", sources},
	} {
		files, err := list(root, assembly.sources)
		if err != nil {
			return "", err
		}
		binary = filepath.Join(dir, assembly.name)
		if err := finish(exec.CommandContext(ctx, "mcs", slices.Concat(arguments, files, []string{"-target:" + assembly.kind, "-out:" + binary})...)); err != nil {
			return "", err
		}
		arguments = append(arguments, "-r:"+binary)
	}
	return binary, nil
}

// checkSeesEngine fails if Unity would compile the client, components and all, without UnityEngine.
func checkSeesEngine(root string) error {
	const name = "client/csharp/Douki.asmdef"
	data, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		return err
	}
	var definition struct{ NoEngineReferences bool }
	if err := json.Unmarshal(data, &definition); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if definition.NoEngineReferences {
		return fmt.Errorf("%s sets noEngineReferences, so the components would not compile in Unity", name)
	}
	return nil
}

// Trusting is [Run] for a program that is to trust the certificates in a PEM file. It uses the linker's Mono, which has all of TLS.
func Trusting(ctx context.Context, certificates, binary string, arguments ...string) (*exec.Cmd, error) {
	whole, err := findWhole("XDG_CONFIG_HOME=" + filepath.Dir(binary)) // Mono keeps its trusted certificates there.
	if err != nil {
		return nil, err
	}
	return whole.command(ctx, "mono", append([]string{"--debug", binary}, arguments...)...), finish(whole.command(ctx, "cert-sync", "--user", certificates))
}

// AheadOfTime is the nearest that Mono comes to IL2CPP. It strips a program of [BuildForUnity] and the class libraries, by the
// client's link.xml, and compiles what is left. The command that it gives can compile nothing more. Mono's TLS does not work that way.
func AheadOfTime(ctx context.Context, binary string, arguments ...string) (*exec.Cmd, error) {
	whole, err := findWhole()
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(binary)
	stripped := filepath.Join(dir, "stripped")
	if err := finish(whole.command(ctx, "monolinker", "-c", "link", "-l", "none", "-out", stripped, "-d", dir, "-d", filepath.Join(whole.prefix, "lib/mono/4.5"),
		"-x", filepath.Join(whole.root, "client/csharp/Unity/link.xml"), "-x", filepath.Join(whole.root, standIn, "link.xml"), "-a", binary)); err != nil {
		return nil, err
	}
	assemblies, err := list(stripped, []string{"*.dll", "*.exe"})
	if err != nil {
		return nil, err
	}
	whole.env = append(whole.env, "MONO_PATH="+stripped)
	for _, assembly := range assemblies {
		// Trampolines cannot be made later either, and the default numbers suit only a very small program.
		const options = "--aot=full,nodebug,ntrampolines=32768,nrgctx-trampolines=16384,nimt-trampolines=4096"
		if err := finish(whole.command(ctx, "mono", options, assembly)); err != nil {
			return nil, err
		}
	}
	return whole.command(ctx, "mono", append([]string{"--full-aot", filepath.Join(stripped, filepath.Base(binary))}, arguments...)...), nil
}

// wholeMono is a Mono with all of its tools, which Debian's is not.
type wholeMono struct {
	prefix, root string
	env          []string
}

// findWhole finds the one that tools/install fetched, or else the one whose linker is on PATH.
func findWhole(env ...string) (wholeMono, error) {
	cache, _ := os.UserCacheDir() // With none, PATH is left.
	linker, err := exec.LookPath(filepath.Join(cache, "douki/mono/bin/monolinker"))
	if err != nil {
		if linker, err = exec.LookPath("monolinker"); err != nil {
			return wholeMono{}, fmt.Errorf("%w; run tools/install monolinker", err)
		}
	}
	root, err := devserver.Root()
	return wholeMono{filepath.Dir(filepath.Dir(linker)), root, append(env, "DOUKI_ROOT="+root)}, err
}

func (m wholeMono) command(ctx context.Context, tool string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(m.prefix, "bin", tool), arguments...)
	cmd.Env = append(os.Environ(), m.env...)
	return cmd
}
