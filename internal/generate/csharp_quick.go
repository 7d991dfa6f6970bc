package generate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/douki/douki/internal/schema"
)

// csQuick spells out how the commonest fields are written and read. Mono keeps the arguments of a method that branches
// on the stack, even when it inlines it, which doubles the time of a snapshot. So the branches stand in the generated code.
// In the templates, @ is the field, and x, y and wide are locals. Only wide is ever passed by reference, so the others stay in registers.
type csQuick struct{ put, get string }

var csVarint = csQuick{
	put: `x = unchecked((int)@);
if (x != 0)
{
if (unchecked((uint)x) < 0x80) { declared::Put.OneByte(b, at, $tag, x); at += 2; }
else if (unchecked((uint)x) < 0x4000) { declared::Put.TwoBytes(b, at, $tag, x); at += 3; }
else at = declared::Put.Int64(b, declared::Put.Tag(b, at, $tag), (long)@);
}`,
	get: `if (at < end - 1 && b[at] == $tag)
{
x = b[at + 1];
at += 2;
if (x >= 0x80)
{
if (at < end && (y = b[at]) < 0x80) { x = x & 0x7f | y << 7; at++; }
else { at = declared::Get.UInt64(b, at - 1, end, out wide); x = unchecked((int)wide); }
}
@ = unchecked(($type)x);
}`,
}

var csQuicks = map[string]csQuick{
	"Int32":  csVarint,
	"UInt32": csVarint,
	"SFixed32": {
		get: `if (at < end - 4 && b[at] == $tag) { @ = declared::Get.Word(b, at + 1); at += 5; }`,
	},
	"Vec": {
		put: `x = @.X.Steps; y = @.Y.Steps;
if (x != 0 && y != 0) { declared::Put.WholeVec(b, at, $tag, x, y); at += 12; }
else if ((x | y) != 0) at = declared::Put.Vec(b, declared::Put.Tag(b, at, $tag), x, y);`,
		get: `if (at < end && b[at] == $tag)
{
if (at < end - 11 && b[at + 1] == 10 && b[at + 2] == declared::Get.VecX && b[at + 7] == declared::Get.VecY && depth < declared::Get.MaxDepth)
{ @.X.Steps = declared::Get.Word(b, at + 3); @.Y.Steps = declared::Get.Word(b, at + 8); at += 12; }
else at = declared::Get.AnyVec(b, at + 1, end, depth, ref @);
}`,
	},
}

// quick gives the templates for a plain field of a game's with a tag of one byte, if there are any.
func (f *csFile) quick(field *schema.Field) csQuick {
	if f.Protocol || field.Repeated || field.IsMap || field.Optional || tagOf(field) >= 0x80 || field.Desc.ContainingMessage().IsMapEntry() {
		return csQuick{}
	}
	v, _ := f.value(field)
	return csQuicks[v.method]
}

func (f *csFile) quickly(template string, field *schema.Field, name string) string {
	v, _ := f.value(field)
	if field.Fixed {
		name, v.name = csNumber(field, name), "int"
	}
	return strings.NewReplacer("@", name, "$tag", strconv.FormatUint(tagOf(field), 10), "$type", v.name).Replace(template)
}

func (f *csFile) quickLocals(m *schema.Message) {
	if slices.ContainsFunc(m.Fields, func(field *schema.Field) bool { return f.quick(field).put != "" }) {
		f.printf("int x, y;\nulong wide;")
	}
}
