// Command api guards the exported Go API. The baseline has a line for each thing that a user can
// depend on; a line that no longer holds is a break, and new lines are not.
package main

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	write := flag.Bool("write", false, "replace the baseline with today's API")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 {
		log.Fatal("usage: api [-write] BASELINE")
	}
	if err := run(flag.Arg(0), *write); err != nil {
		log.Fatal(err)
	}
}

func run(path string, write bool) error {
	current, err := moduleFeatures()
	if err != nil {
		return err
	}
	if write {
		return os.WriteFile(path, []byte(strings.Join(current, "\n")+"\n"), 0o644)
	}
	baseline, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if broken := missing(strings.Split(strings.TrimSpace(string(baseline)), "\n"), current); len(broken) > 0 {
		return fmt.Errorf("%s promises these, which have gone or changed:\n  %s", path, strings.Join(broken, "\n  "))
	}
	return nil
}

func missing(promised, current []string) []string {
	return slices.DeleteFunc(slices.Clone(promised), func(line string) bool { return slices.Contains(current, line) })
}

// moduleFeatures describes every package that another module can import, from the compiler's export data.
func moduleFeatures() ([]string, error) {
	list := exec.Command("go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "./...")
	list.Stderr = os.Stderr
	listing, err := list.Output()
	if err != nil {
		return nil, err
	}
	var lines []string
	for entry := range strings.Lines(string(listing)) {
		path, exportFile, _ := strings.Cut(strings.TrimSpace(entry), " ")
		if strings.Contains(path, "/internal/") || strings.Contains(path, "/examples/") || exportFile == "" {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(exportFile) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		if err != nil {
			return nil, err
		}
		lines = append(lines, features(pkg)...)
	}
	slices.Sort(lines)
	return lines, nil
}
