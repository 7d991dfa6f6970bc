package generate

import (
	"encoding/base64"
	"slices"

	"github.com/douki/douki/internal/schema"
)

// rules writes the class that a game's rules extend. Only the package Douki.Rules defines its symbol, so no player's build has it.
func (f *csFile) rules(namespace string) {
	if f.Protocol {
		return
	}
	// Match is also a class within GameRules, and would hide a message of that name.
	class := func(m *schema.Message) string {
		if m == nil {
			return "global::Douki.Rules.NoState"
		}
		return "global::" + namespace + "." + f.of(m.Desc)
	}
	f.printf("#if DOUKI_RULES\n/// <summary>What the game's rules extend. Each command is an abstract method.</summary>")
	f.printf("public abstract class GameRules : global::Douki.Rules.Rules<%s, %s>\n{", class(f.Kinds[0]), class(f.Match))
	f.printf("protected GameRules() : base(")
	for part := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(f.Descriptor)), 120) {
		f.printf("%q +", part)
	}
	f.printf("\"\"\n)\n{")
	for _, m := range byNumber(f.Kinds) {
		if m.Kind != 0 {
			f.printf("base.DeclareKind<%s>(%d, radius: %d);", class(m), m.Kind, m.Radius)
		}
	}
	for _, m := range f.events() {
		f.printf("base.DeclareEvent<%s>(%q);", class(m), m.Name)
	}
	for _, c := range f.Commands {
		f.printf("base.DeclareCommand<%s, %s>(%q, %s);", class(c.Request), class(c.Reply), c.Name, f.of(c.Desc))
	}
	f.printf("}")
	for _, c := range f.Commands {
		f.printf("")
		f.doc(c.Desc)
		f.printf("public abstract %s %s(Match m, global::Douki.Rules.Player<%s> player, %s request);", class(c.Reply), f.of(c.Desc), class(f.Kinds[0]), class(c.Request))
	}
	f.printf("}\n#endif\n")
}
