using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using Douki.Rules.Wire;

namespace Douki.Rules;

/// <summary>
/// The rules' methods that timers and slow work name. A match keeps only the name, since another worker or version may be the one to call it.
/// </summary>
internal sealed class Methods
{
    private const BindingFlags Own = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

    /// <summary>Stands between the names of a piece of work and of the method that takes its outcome.</summary>
    public const char Then = '>';

    private readonly Rules rules;
    private readonly ILookup<string, MethodInfo> byName;

    public Methods(Rules rules)
    {
        this.rules = rules;
        var classes = new List<Type>();
        for (Type type = rules.GetType(); type.Assembly != typeof(Rules).Assembly; type = type.BaseType!) classes.Add(type);
        byName = classes.SelectMany(type => type.GetMethods(Own)).Where(method => !method.IsAbstract && !method.Name.Contains('<')).ToLookup(method => method.Name);
        if (classes.SelectMany(type => type.GetFields(Own)).FirstOrDefault(field => !field.IsInitOnly && !field.IsLiteral) is { } changing)
        {
            throw new InvalidOperationException(
                $"{changing.DeclaringType!.Name}.{changing.Name} can change, so all matches would share it and a reload would lose it; declare it in game.proto, or make it readonly");
        }
    }

    public string NameOf(Delegate method)
    {
        string name = method.Method.Name;
        if (!byName[name].Contains(method.Method)) throw new ArgumentException($"pass a method of {rules.GetType().Name}, and no lambda: the match saves only its name");
        return Find(name).Name;
    }

    public void RunTimer(RunningMatch m, Call call)
    {
        MethodInfo method = Find(call.Name);
        Invoke(method, method.GetParameters() is [_, var data] ? [m, JsonSerializer.Deserialize(call.Data.AsSpan(), data.ParameterType, Codec.Options)] : [m]);
    }

    public async Task<string> RunWork(Nakama nk, string json)
    {
        Work work = Codec.Read<Work>(json);
        MethodInfo method = Find(work.Name.Split(Then)[0]);
        var task = (Task)Invoke(method, [nk, work.Data.Input.Deserialize(method.GetParameters()[1].ParameterType, Codec.Options)])!;
        await task;
        return Codec.Write(new { work.Data.Input, Result = method.ReturnType.GetProperty(nameof(Task<object>.Result))?.GetValue(task) });
    }

    public void RunThen(RunningMatch m, Call call)
    {
        if (call.Name.Split(Then) is not [_, var name]) return;
        MethodInfo method = Find(name);
        var (input, outcome, sent) = (method.GetParameters()[1].ParameterType, method.GetParameters()[2].ParameterType, Codec.Read<Parcel>(call.Data));
        object? result = sent.Result?.Deserialize(outcome.GenericTypeArguments[0], Codec.Options);
        Invoke(method, [m, sent.Input.Deserialize(input, Codec.Options), Activator.CreateInstance(outcome, result, call.Error == "" ? null : call.Error)]);
    }

    private MethodInfo Find(string name) => byName[name].ToList() switch
    {
        [var only] => only,
        [] => throw new MissingMethodException($"{rules.GetType().Name} no longer has the method {name}, which a timer or slow work names"),
        _ => throw new AmbiguousMatchException($"{rules.GetType().Name} has several methods called {name}, and a match saves only the name"),
    };

    private object? Invoke(MethodInfo method, object?[] arguments) => method.Invoke(rules, BindingFlags.DoNotWrapExceptions, null, arguments, null);

    private sealed record Work(string Name, Parcel Data);

    /// <summary>What goes to slow work and comes back. After an error it has no result.</summary>
    private sealed record Parcel(JsonNode? Input, JsonNode? Result);
}
