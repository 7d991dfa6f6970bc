using System;
using System.IO;
using System.Linq;
using Douki;

// Prints a vector file with the results that the C# kit gives.
static class Vectors
{
    static void Main(string[] args)
    {
        foreach (string line in File.ReadLines(args[0]))
        {
            string call = line.Split('=')[0].TrimEnd();
            Console.WriteLine(line == "" || line[0] == '#' ? line : call + " = " + Run(call.Split(' ')));
        }
    }

    static string Run(string[] words)
    {
        switch (words[0])
        {
            case "parse":
                try { return Num.Parse(Uri.UnescapeDataString(words[1])).Steps.ToString(); }
                catch (FormatException) { return "error"; }
            case "format": return Num.Raw(int.Parse(words[1])).ToString();
            case "commitment": return BitConverter.ToString(Rng.Commitment(Hex(words[1]))).Replace("-", "").ToLowerInvariant();
            case "drawn": return Drawn(Hex(words[1]), uint.Parse(words[2]), uint.Parse(words[3])).ToString();
            case "sweep": return Sweep(words[1], int.Parse(words[2])).ToString();
            default: return string.Join(" ", Call(words[0], words.Skip(1).Select(long.Parse).ToArray()));
        }
    }

    static uint Drawn(byte[] secret, uint index, uint bound)
    {
        uint value = Rng.Drawn(secret, index, bound);
        byte[] commitment = Rng.Commitment(secret);
        if (!Rng.Verify(commitment, secret, index, bound, value) || Rng.Verify(commitment, secret, index, bound, value + 1)
            || Rng.Verify(new byte[32], secret, index, bound, value)) throw new Exception("Verify disagrees with Drawn");
        return value;
    }

    static uint Sweep(string name, int count)
    {
        var random = new Lcg(1);
        var sum = new Checksum();
        var args = new long[6];
        for (int i = 0; i < count; i++)
        {
            for (int j = 0; j < args.Length; j++) args[j] = unchecked((int)random.NextUInt32()) >> (int)(random.NextUInt32() >> 27);
            foreach (long result in Call(name, args)) sum.Add(unchecked((int)result));
        }
        return sum.Sum;
    }

    static long[] Call(string name, long[] a)
    {
        Func<int, uint> u = i => unchecked((uint)a[i]);
        Func<int, Num> n = i => Num.Raw((int)a[i]);
        Func<int, Vec> v = i => new Vec(n(i), n(i + 1));
        var stream = a.Length < 4 ? default(RngStream) : new RngStream(u(0), u(1)).At(u(2), u(3));
        switch (name)
        {
            case "lcg": var lcg = new Lcg(u(0)); return Eight(() => (long)(lcg.NextDouble() * (1L << 32)));
            case "frame": return Of((long)(Rng.Frame(u(0), u(1)) * (1L << 53)));
            case "philox":
                uint c0 = u(0), c1 = u(1), c2 = u(2), c3 = u(3);
                Rng.Philox(ref c0, ref c1, ref c2, ref c3, u(4), u(5));
                return Of(c0, c1, c2, c3);
            case "stream": return Eight(() => stream.NextUInt32());
            case "below": return Eight(() => stream.Below(u(4)));
            case "between": return Eight(() => stream.Between((int)a[4], (int)a[5]));
            case "chance": return Eight(() => stream.Chance(u(4), u(5)) ? 1 : 0);
            case "weighted": return Eight(() => stream.Weighted(a.Skip(4).Select(w => (uint)w).ToArray()));
            case "shuffle": long[] items = a.Skip(4).ToArray(); stream.Shuffle(items); return items;
            case "int": return Of(Num.Int((int)a[0]));
            case "ratio": return Of(Num.Ratio((int)a[0], (int)a[1]));
            case "add": return Of(n(0) + n(1));
            case "sub": return Of(n(0) - n(1));
            case "neg": return Of(-n(0));
            case "abs": return Of(n(0).Abs());
            case "mul": return Of(n(0) * n(1));
            case "div": return Of(n(0) / n(1));
            case "muldiv": return Of(n(0).MulDiv(n(1), n(2)));
            case "sqrt": return Of(n(0).Sqrt());
            case "floor": return Of(n(0).Floor());
            case "round": return Of(n(0).Round());
            case "sin": return Of(Trig.Sin(n(0)));
            case "cos": return Of(Trig.Cos(n(0)));
            case "atan2": return Of(Trig.Atan2(n(0), n(1)));
            case "vadd": return Of(v(0) + v(2));
            case "vsub": return Of(v(0) - v(2));
            case "scale": return Of(v(0) * n(2));
            case "dot": return Of(v(0).Dot(v(2)));
            case "cross": return Of(v(0).Cross(v(2)));
            case "len": return Of(v(0).Len());
            case "distance": return Of(v(0).Distance(v(2)));
            case "within": return Of(v(0).Within(v(2), n(4)) ? 1 : 0);
            case "withlen": return Of(v(0).WithLen(n(2)));
            case "toward": return Of(v(0).Toward(v(2), n(4)));
            case "angle": return Of(v(0).Angle());
            case "rotate": return Of(v(0).Rotate(n(2)));
            case "order": return Of(n(0).Lesser(n(1)).Steps, n(0).Greater(n(1)).Steps, n(0).Clamp(n(1), n(2)).Steps);
            case "lerp": return Of(v(0).Lerp(v(2), n(4)));
            case "vec3": return Spatial(new Vec3(n(0), n(1), n(2)), new Vec3(n(3), n(4), n(5)), n(5));
            case "checksum":
                var sum = new Checksum();
                sum.Add(v(0));
                sum.Add(a.Skip(2).Select(b => (byte)(b & 0xff)).ToArray());
                return Of(sum.Sum);
            case "chase": return Of(Chase(u(0), (int)a[1], u(2)));
            default: throw new ArgumentException("unknown function " + name);
        }
    }

    static long[] Spatial(Vec3 v, Vec3 w, Num n) => Of(v.Dot(w).Steps, v.Len().Steps, v.Distance(w).Steps, v.Within(w, n) ? 1 : 0)
        .Concat(new[] { v + w, v - w, v * n, v.Cross(w), v.WithLen(n), v.Toward(w, n), v.Lerp(w, n) }.SelectMany(u => Of(u.X.Steps, u.Y.Steps, u.Z.Steps))).ToArray();

    static uint Chase(uint seed, int count, uint turns)
    {
        var units = new Vec[count];
        var sum = new Checksum();
        for (uint turn = 1; turn <= turns; turn++)
        {
            for (int i = 0; i < count; i++)
            {
                RngStream dice = new RngStream(seed, 0).At(turn, (uint)i);
                Vec stumble = new Vec(Num.Int(9), Num.Zero).Rotate(Num.Raw(dice.Between(0, Trig.TwoPi.Steps)));
                units[i] = units[i].Toward(units[(i + 1) % count], Num.Half) + stumble;
                sum.Add(units[i]);
            }
        }
        return sum.Sum;
    }

    static long[] Eight(Func<long> draw) => Enumerable.Range(0, 8).Select(i => draw()).ToArray();
    static long[] Of(params long[] values) => values;
    static long[] Of(Num n) => new long[] { n.Steps };
    static long[] Of(Vec v) => new long[] { v.X.Steps, v.Y.Steps };
    static byte[] Hex(string text) => Enumerable.Range(0, text.Length / 2).Select(i => Convert.ToByte(text.Substring(2 * i, 2), 16)).ToArray();
}
