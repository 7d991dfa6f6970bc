using System;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Douki;
using Douki.Wire;

/// <summary>A worker for toy.Referee. It takes an address, an HTTP key and a name, and stops when it reads "stop".</summary>
public static class WorkerProgram
{
    public static int Main(string[] args)
    {
        var stop = new CancellationTokenSource();
        Task.Run(() => { if (Console.ReadLine() == "stop") stop.Cancel(); });
        string[] id = (args[2] + "@").Split('@');
        var worker = new RefereeWorker(new Server(args[0]), args[1], id[0], (start, label) => new ToyReferee(start))
        {
            Version = id[1],
            OnError = error => Console.WriteLine(error.Message),
        };
        try
        {
            worker.Run(stop.Token).GetAwaiter().GetResult();
            return 0;
        }
        catch (DoukiException refusal)
        {
            Console.WriteLine(refusal.Message);
            return 1;
        }
    }
}

/// <summary>toy.Referee at its least size: a digest of the seed and the turns, and a count of them.</summary>
public sealed class ToyReferee : IReferee
{
    readonly Bytes encoded = new Bytes();
    byte[] state = new byte[5], result;

    public ToyReferee(Start start) { SetDigest(start.Seed); }

    public void Step(Turn turn)
    {
        if (Has(turn, "poison")) throw new InvalidOperationException("a poisoned op");
        encoded.Set(state, 0, 4);
        turn.Encode(encoded);
        var digest = new Douki.Checksum();
        digest.Add(encoded.ToArray());
        SetDigest(digest.Sum);
        state[4]++;
        if (result == null && Has(turn, "finish")) result = state.ToArray();
    }

    public void Save(Bytes into) => into.Set(state);

    public void Load(Bytes saved) => state = saved.ToArray();

    public byte[] Result() => result;

    static bool Has(Turn turn, string op) => turn.Inputs.SelectMany(input => input.Ops).Any(sent => Encoding.UTF8.GetString(sent.ToArray()) == op);

    void SetDigest(uint digest)
    {
        for (int i = 0; i < 4; i++) state[i] = (byte)(digest >> (24 - 8 * i));
    }
}
