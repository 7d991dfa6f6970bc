using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using System.Security.Cryptography;
using Douki.Rules.Wire;

namespace Douki.Rules;

/// <summary>Gathers what a worker registers: the whole game.</summary>
internal static class GameFolder
{
    public const string Presets = "presets.yml";

    private static readonly string[] MapEndings = [".tmx", ".tmj", ".tsx", ".tsj", ".tx", ".tj", ".json", ".xml"];

    public static FromWorker Hello(Rules rules, string folder, string game)
    {
        var message = new FromWorker();
        Hello hello = message.Hello.Set();
        hello.Game = game;
        hello.Schema.Set(rules.Schema);
        hello.Hooks.AddRange(rules.Hooks);
        foreach (string path in Maps(folder).Prepend(Presets))
        {
            Wire.File file = hello.Files.Add();
            file.Path = path;
            file.Data.Set(System.IO.File.ReadAllBytes(Path.Combine(folder, path)));
        }
        return message;
    }

    /// <summary>Hashes the program. Where it can, it goes by the sources, so that builds on two machines are one version.</summary>
    public static byte[] HashCode(string folder) =>
        SHA256.HashData(Directory.GetFiles(folder, "*.dll").SelectMany(Checksums).OrderBy(Convert.ToHexString, StringComparer.Ordinal).SelectMany(sum => sum).ToArray());

    private static IEnumerable<string> Maps(string folder)
    {
        string maps = Path.Combine(folder, "maps");
        return (Directory.Exists(maps) ? Directory.GetFiles(maps, "*", SearchOption.AllDirectories) : [])
            .Where(path => !Path.GetFileName(path).StartsWith('.') && MapEndings.Contains(Path.GetExtension(path), StringComparer.OrdinalIgnoreCase))
            .Select(path => Path.GetRelativePath(folder, path).Replace(Path.DirectorySeparatorChar, '/'))
            .Order(StringComparer.Ordinal);
    }

    private static List<byte[]> Checksums(string library)
    {
        using var image = new PEReader(System.IO.File.OpenRead(library));
        if (!image.TryOpenAssociatedPortablePdb(library, path => Path.Exists(path) ? System.IO.File.OpenRead(path) : null, out var symbols, out _))
            return [SHA256.HashData(System.IO.File.ReadAllBytes(library))];
        using (symbols)
        {
            MetadataReader reader = symbols!.GetMetadataReader();
            // The build writes AssemblyInfo, with its configuration and the commit.
            return [.. reader.Documents.Select(reader.GetDocument).Where(source => !reader.GetString(source.Name).EndsWith(".AssemblyInfo.cs", StringComparison.Ordinal))
                .Select(source => reader.GetBlobBytes(source.Hash))];
        }
    }
}
