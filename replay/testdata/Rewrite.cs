using System;
using Douki;

/// <summary>For each line of base64, reads that replay file. It answers with the error's code, or "whole", and a file of all that was good.</summary>
static class Rewrite
{
    static void Main()
    {
        for (string line; (line = Console.ReadLine()) != null;)
        {
            try
            {
                Console.WriteLine("whole " + FileOf(ReplayFile.Read(Convert.FromBase64String(line), 8 << 20)));
            }
            catch (ReplayException e)
            {
                if (e.Partial != null) e.Partial.End = new Douki.Wire.End();
                Console.WriteLine(e.Code + " " + (e.Partial == null ? "" : FileOf(e.Partial)) + " " + e.Message);
            }
        }
    }

    static string FileOf(Recording match) => Convert.ToBase64String(ReplayFile.Write(match));
}
