using System;
using System.Globalization;
using System.Text.RegularExpressions;

namespace Douki
{
    public partial struct Num
    {
        private const string DecimalPattern = @"\A[ \t\r\n]*([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?[ \t\r\n]*\z";

        /// <summary>The number nearest to a decimal such as "-12.375", found without floats, in any culture.</summary>
        public static Num Parse(string text)
        {
            var parts = Regex.Match(text, DecimalPattern);
            if (!parts.Success) throw new FormatException($"\"{text}\" is not a decimal number such as -12.375.");
            long steps = 0;
            foreach (char digit in parts.Groups[2].Value) steps = Math.Min(steps * 10 + (digit - '0') * StepsInOne, 1L << 32);
            steps += FractionSteps(parts.Groups[3].Value);
            if (parts.Groups[1].Value == "-") steps = -steps;
            if (steps < int.MinValue || steps > int.MaxValue)
                throw new FormatException($"\"{text}\" is outside the range {Min} to {Max}.");
            return Raw((int)steps);
        }

        /// <summary>The shortest decimal that Parse turns back into this number.</summary>
        public override string ToString()
        {
            long size = Math.Abs((long)Steps), steps = size % StepsInOne;
            string whole = (Steps < 0 ? "-" : "") + (size / StepsInOne).ToString(CultureInfo.InvariantCulture);
            if (steps == 0) return whole;
            for (int places = 1, scale = 10; ; places++, scale *= 10)
            {
                long rounded = (steps * scale + StepsInOne / 2) / StepsInOne;
                string digits = rounded.ToString(CultureInfo.InvariantCulture).PadLeft(places, '0');
                if (digits.Length == places && FractionSteps(digits) == steps) return whole + "." + digits;
            }
        }

        // Divides by ten from the last digit to the first, in half steps, which rounds any length correctly.
        private static long FractionSteps(string digits)
        {
            long halves = 0;
            for (int i = digits.Length - 1; i >= 0; i--) halves = (halves + (digits[i] - '0') * 2 * StepsInOne) / 10;
            return (halves + 1) / 2;
        }
    }
}
