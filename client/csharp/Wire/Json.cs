using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Douki.Wire
{
    /// <summary>
    /// A JSON value. What is missing is null, and null reads as the zero of any type.
    /// Bad text, and a value of the wrong type, throw a FormatException.
    /// </summary>
    internal sealed class Json
    {
        public static readonly Json Null = new Json(null);
        readonly object value;

        /// <summary>Takes null, a bool, a double, a string, a List of Json or a Dictionary of them.</summary>
        public Json(object value) { this.value = value; }

        public static Json Parse(string text) => new JsonParser(text).Whole();

        public bool IsNull => value == null;

        public Json this[string name]
        {
            get
            {
                Json found;
                return Members.TryGetValue(name, out found) ? found : Null;
            }
        }

        public Dictionary<string, Json> Members => IsNull ? new Dictionary<string, Json>() : As<Dictionary<string, Json>>("an object");

        public List<Json> Items => IsNull ? new List<Json>() : As<List<Json>>("a list");

        public string AsString() => IsNull ? "" : As<string>("a string");

        public bool AsBool() => !IsNull && As<bool>("true or false");

        public double AsDouble() => IsNull ? 0 : As<double>("a number");

        public int AsInt32() => (int)Whole(int.MinValue, int.MaxValue);

        public uint AsUInt32() => (uint)Whole(0, uint.MaxValue);

        /// <summary>Reads base64 of either alphabet, padded or not.</summary>
        public byte[] AsBytes()
        {
            string text = AsString().Replace('-', '+').Replace('_', '/');
            return Convert.FromBase64String(text.PadRight((text.Length + 3) / 4 * 4, '='));
        }

        double Whole(double least, double most)
        {
            double number = AsDouble();
            if (number < least || number > most || number != Math.Floor(number)) throw new FormatException(number + " is out of range");
            return number;
        }

        T As<T>(string kind)
        {
            if (!(value is T)) throw new FormatException("expected " + kind);
            return (T)value;
        }

        /// <summary>Writes an object from names and strings in turn, leaving out the strings that are null or empty.</summary>
        public static string Object(params string[] namesAndValues)
        {
            var members = new List<string>();
            for (int i = 0; i < namesAndValues.Length; i += 2)
                if (!string.IsNullOrEmpty(namesAndValues[i + 1])) members.Add(Quote(namesAndValues[i]) + ":" + Quote(namesAndValues[i + 1]));
            return "{" + string.Join(",", members) + "}";
        }

        public static string Quote(string text)
        {
            var quoted = new StringBuilder("\"");
            foreach (char c in text ?? "")
            {
                if (c < ' ' || c == '"' || c == '\\') quoted.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                else quoted.Append(c);
            }
            return quoted.Append('"').ToString();
        }
    }
}
