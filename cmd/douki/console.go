package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"
)

// console is a command's standard streams. Players choose names and tags, so every line passes through plain.
type console struct {
	in          io.Reader
	out, errors io.Writer
	err         error // The first failure to print, which fails the command.
}

// print writes one line of the result.
func (c *console) print(format string, args ...any) {
	if c.err == nil {
		_, c.err = fmt.Fprintln(c.out, plain(fmt.Sprintf(format, args...)))
	}
}

// note writes one line that is not part of the result.
func (c *console) note(format string, args ...any) {
	_, _ = fmt.Fprintln(c.errors, "douki:", plain(fmt.Sprintf(format, args...)))
}

// open opens a file, or standard input for "-".
func (c *console) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(c.in), nil
	}
	return os.Open(path)
}

// plain escapes whatever a terminal might obey or hide. The escapes are JSON's, so a line of JSON keeps its meaning.
func plain(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// count writes a number with its noun.
func count[N int | uint32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
