using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Douki.Wire
{
    /// <summary>Reads JSON text.</summary>
    internal sealed class JsonParser
    {
        const int MaxDepth = 64;
        readonly string text;
        int at;

        public JsonParser(string text) { this.text = text ?? ""; }

        public Json Whole()
        {
            var value = Value(0);
            SkipSpace();
            if (at < text.Length) throw Bad();
            return value;
        }

        Json Value(int depth)
        {
            if (depth > MaxDepth) throw Bad();
            if (Take("{")) return new Json(Members(depth));
            if (Take("[")) return new Json(Items(depth));
            if (Take("\"")) return new Json(RestOfString());
            if (Take("true")) return new Json(true);
            if (Take("false")) return new Json(false);
            return Take("null") ? Json.Null : new Json(Number());
        }

        Dictionary<string, Json> Members(int depth)
        {
            var members = new Dictionary<string, Json>();
            if (Take("}")) return members;
            do
            {
                Expect("\"");
                string name = RestOfString();
                Expect(":");
                members[name] = Value(depth + 1);
            } while (Take(","));
            Expect("}");
            return members;
        }

        List<Json> Items(int depth)
        {
            var items = new List<Json>();
            if (Take("]")) return items;
            do items.Add(Value(depth + 1)); while (Take(","));
            Expect("]");
            return items;
        }

        string RestOfString()
        {
            var result = new StringBuilder();
            for (char c = Next(); c != '"'; c = Next()) result.Append(c == '\\' ? Escaped() : c);
            return result.ToString();
        }

        char Escaped()
        {
            char c = Next();
            if (c == 'u') return (char)int.Parse(new string(new[] { Next(), Next(), Next(), Next() }), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture);
            int index = "\"\\/bfnrt".IndexOf(c);
            if (index < 0) throw Bad();
            return "\"\\/\b\f\n\r\t"[index];
        }

        double Number()
        {
            int start = at;
            while (at < text.Length && "0123456789+-.eE".IndexOf(text[at]) >= 0) at++;
            double number;
            if (!double.TryParse(text.Substring(start, at - start), NumberStyles.Float, CultureInfo.InvariantCulture, out number)) throw Bad();
            return number;
        }

        char Next()
        {
            if (at == text.Length) throw Bad();
            return text[at++];
        }

        bool Take(string word)
        {
            SkipSpace();
            if (string.CompareOrdinal(text, at, word, 0, word.Length) != 0) return false;
            at += word.Length;
            return true;
        }

        void Expect(string word)
        {
            if (!Take(word)) throw Bad();
        }

        void SkipSpace()
        {
            while (at < text.Length && " \t\r\n".IndexOf(text[at]) >= 0) at++;
        }

        FormatException Bad() => new FormatException("bad JSON at character " + at);
    }
}
