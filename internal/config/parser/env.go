package parser

// These read an environment variable by the rules for a config's values, so that both take the same spellings.

// Whole reads a whole number from least to most.
func Whole(text string, least, most int) (int, error) { return readText(whole(least, most), text) }

// Bool reads true or false, yes or no, on or off.
func Bool(text string) (bool, error) { return readText(boolean, text) }

// Choice reads one of names.
func Choice(text string, names ...string) (string, error) { return readText(oneOf(names...), text) }

func readText[T any](f form[T], text string) (value T, err error) {
	err = f.read(node{kind: kindString, text: text, bare: true}, &value)
	return value, err
}
