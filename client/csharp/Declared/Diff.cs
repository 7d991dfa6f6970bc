using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Douki.Wire;
using Value = System.ArraySegment<byte>;

namespace Douki.Declared
{
    /// <summary>Compares two saved states.</summary>
    public static class Diff
    {
        const int MaxLines = 20;

        /// <summary>
        /// Says how a state differs from the one that it should be, in up to 20 lines such as <c>units[17].at.x: 4096, not 4097</c>,
        /// and one more that counts the rest. Without a message of their type, it gives byte offsets.
        /// </summary>
        public static List<string> Of(byte[] got, byte[] want, Message type = null)
        {
            var lines = InMessage("", type?.Describe() ?? new Field[0], new Value(got), new Value(want)).ToList();
            if (lines.Count == 0) lines = InBytes("", new Value(got), new Value(want)).ToList();
            var first = lines.Take(MaxLines).Select(line => line.TrimStart('.', ' ')).ToList();
            if (lines.Count > MaxLines) first.Add($"and {lines.Count - MaxLines} more");
            return first;
        }

        static IEnumerable<string> InMessage(string path, Field[] fields, Value got, Value want) =>
            fields.SelectMany(field => InField(path + "." + field.Name, field, Values(got, field), Values(want, field)));

        static IEnumerable<string> InField(string path, Field field, List<Value> got, List<Value> want)
        {
            if (field.Key.HasValue) return InMap(path, field, Entries(field, got), Entries(field, want));
            if (field.IsOptional) return InOptional(path, field, got.Cast<Value?>().LastOrDefault(), want.Cast<Value?>().LastOrDefault());
            if (!field.IsList) return InValue(path, field, Last(got), Last(want));
            return InList(path, got.Count, want.Count, i => InValue($"{path}[{i}]", field, got[i], want[i]));
        }

        static IEnumerable<string> InList(string path, int got, int want, Func<int, IEnumerable<string>> inItem) =>
            Line(path + " length", got, want).Concat(Enumerable.Range(0, Math.Min(got, want)).SelectMany(inItem));

        static IEnumerable<string> InBytes(string path, Value got, Value want) =>
            InList(path, got.Count, want.Count, i => Line($"{path} byte {i}", $"0x{got.Array[got.Offset + i]:x2}", $"0x{want.Array[want.Offset + i]:x2}"));

        static IEnumerable<string> InMap(string path, Field field, ILookup<string, Value?> got, ILookup<string, Value?> want) =>
            got.Concat(want).Select(entry => entry.Key).Distinct()
                .SelectMany(key => InOptional($"{path}[{key}]", field, got[key].LastOrDefault(), want[key].LastOrDefault()));

        static IEnumerable<string> InOptional(string path, Field field, Value? got, Value? want) =>
            got.HasValue && want.HasValue ? InValue(path, field, got.Value, want.Value) : Line(path, Text(field.Type, got), Text(field.Type, want));

        static IEnumerable<string> InValue(string path, Field field, Value got, Value want)
        {
            if (got.SequenceEqual(want)) return Enumerable.Empty<string>();
            if (field.Type > FieldType.Bytes) return InMessage(path, field.Fields, got, want);
            return field.Type == FieldType.Bytes ? InBytes(path, got, want) : Line(path, Text(field.Type, got), Text(field.Type, want));
        }

        static IEnumerable<string> Line(string path, object got, object want)
        {
            if (!got.Equals(want)) yield return $"{path}: {got}, not {want}";
        }

        static ILookup<string, Value?> Entries(Field field, List<Value> entries) => entries.ToLookup(
            entry => Text(field.Key.Value, Last(Values(entry, new Field(1, "key", field.Key.Value)))),
            entry => (Value?)Last(Values(entry, new Field(2, "value", field.Type))));

        static Value Last(List<Value> values) => values.Count > 0 ? values[values.Count - 1] : new Value(new byte[0]);

        // The bytes of each of a field's values, with no tag or length.
        static List<Value> Values(Value message, Field field)
        {
            var values = new List<Value>();
            for (var r = new Reader(message.Array, message.Offset, message.Count); r.More;)
            {
                uint tag = r.Tag();
                Value value = r.Skip(tag);
                if (tag >> 3 != field.Number) continue;
                if (!field.IsList || field.Type >= FieldType.String) values.Add(value);
                else for (var packed = new Reader(value.Array, value.Offset, value.Count); packed.More;) values.Add(packed.Skip(WireType(field.Type)));
            }
            return values;
        }

        static uint WireType(FieldType type) =>
            type == FieldType.Fixed32 || type == FieldType.SFixed32 || type == FieldType.Float ? 5u :
            type == FieldType.Fixed64 || type == FieldType.SFixed64 || type == FieldType.Double ? 1u : 0u;

        static string Text(FieldType type, Value? present)
        {
            if (!present.HasValue || type >= FieldType.Bytes) return present.HasValue ? "present" : "absent";
            Value value = present.Value;
            if (type == FieldType.String) return Json.Quote(Texts.Of(value.Array, value.Offset, value.Count) ?? "");
            int width = WireType(type) == 0 ? 7 : 8;
            long bits = value.Reverse().Aggregate(0L, (sum, part) => sum << width | part & (1L << width) - 1);
            return Convert.ToString(Number(type, bits), CultureInfo.InvariantCulture);
        }

        static object Number(FieldType type, long bits)
        {
            switch (type)
            {
                case FieldType.Bool: return bits != 0 ? "true" : "false";
                case FieldType.SFixed32: return unchecked((int)bits);
                case FieldType.SInt32: case FieldType.SInt64: return bits >> 1 & long.MaxValue ^ -(bits & 1);
                case FieldType.UInt64: case FieldType.Fixed64: return unchecked((ulong)bits);
                case FieldType.Float: return BitConverter.Int32BitsToSingle(unchecked((int)bits));
                case FieldType.Double: return BitConverter.Int64BitsToDouble(bits);
                default: return bits;
            }
        }
    }
}
