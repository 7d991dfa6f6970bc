using System;
using System.Linq;
using Douki.Declared;
using Douki.Wire;

/// <summary>Answers each line of vectors.txt, as answer does in languages_test.go. It uses the same messages throughout, as a rollback does.</summary>
static class Echo
{
    static readonly Generated.Battle battle = new Generated.Battle(), battleCopy = new Generated.Battle();
    static readonly Generated.Hero hero = new Generated.Hero(), heroCopy = new Generated.Hero();
    static readonly Generated.Map match = new Generated.Map(), matchCopy = new Generated.Map();
    static readonly Generated.Ops ops = new Generated.Ops();

    static void Main()
    {
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        for (string line; (line = Console.ReadLine()) != null;) Console.WriteLine(Answer(line.Split(' ')) ?? "malformed");
    }

    static string Answer(string[] words)
    {
        byte[] data = Unhex(words[1]);
        switch (words[0])
        {
            case "Hero": return Copy(data, hero, heroCopy) ? Hex(heroCopy.Encode()) : null;
            case "Map": return Copy(data, match, matchCopy) ? Hex(matchCopy.Encode()) : null;
            case "Battle":
                if (!Copy(data, battle, battleCopy)) return null;
                var saved = new Bytes();
                battleCopy.Save(saved);
                battle.Load(saved);
                return Hex(saved.ToArray());
            case "op":
                var turn = new Turn();
                turn.Inputs.Add().Ops.Add().Set(data);
                foreach (var sent in ops.In(turn)) return Hex(sent.Op.ToOp());
                return null;
            case "delta":
                Bytes old = new Bytes(), steps = new Bytes(), applied = new Bytes();
                old.Set(data);
                steps.Set(Unhex(words[2]));
                return Delta.Apply(old, steps, applied) ? Hex(applied.ToArray()) : null;
            default: return string.Join("; ", Diff.Of(data, Unhex(words[2]), words[0] == "diff" ? battle : null));
        }
    }

    // The bytes stand between others, which a decoder must not read.
    static bool Copy<T>(byte[] data, T message, T copy) where T : Message, IReusable<T>
    {
        if (!message.Decode(new byte[] { 8 }.Concat(data).Concat(new byte[data.Length % 2 * 16]).ToArray(), 1, data.Length)) return false;
        copy.CopyFrom(message);
        message.Clear();
        return true;
    }

    static byte[] Unhex(string hex) => Enumerable.Range(0, hex.Length / 2).Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray();

    static string Hex(byte[] data) => data.Length == 0 ? "-" : BitConverter.ToString(data).Replace("-", "").ToLowerInvariant();
}
