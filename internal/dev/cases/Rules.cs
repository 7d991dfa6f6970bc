using System.Text;
using Douki.Rules;
using Douki.Smooth;
using Generated;

/// <summary>The twin of rules.go. The last two trials are for workers alone.</summary>
public sealed class YardRules : GameRules
{
    public override void Start(Match m)
    {
        if (m.Zone != "") m.Spawn(new Slime { Health = 30 }, new Spot(300, 100));
    }

    public override Task<Admission> Admit(Nakama nk, Arrival<Hero> arrival)
    {
        if (arrival.Tags.TryGetValue("closed", out string? why)) throw new Refusal($"closed {why}");
        return Task.FromResult(new Admission(new Spot(150, 100), arrival.Entry == "" ? "front" : arrival.Entry));
    }

    public override void Joined(Match m, Player<Hero> hero) =>
        Note(m, $"joined at {hero.X},{hero.Y} by the {hero.Seat.Admitted<string>()} with {hero.State.Gold} gold");

    public override void Left(Match m, Player<Hero> hero)
    {
        if (hero.Seat.HasQuit) hero.State.Gold--;
    }

    public override void Arrived(Match m, Entity walker) => Note(m, $"arrived at {walker.X},{walker.Y}");

    public override void Unreachable(Match m, Entity walker) => Note(m, $"stuck at x {walker.X}");

    public override void EnteredArea(Match m, Entity entity, MapObject area) => Note(m, $"entered {area.Name}");

    public override void LeftArea(Match m, Entity entity, MapObject area) => Note(m, $"left {area.Name}");

    public override void Touched(Match m, Entity a, Entity b)
    {
        if (a is not Entity<Hero> hero || b is not Entity<Coin> coin) return;
        hero.State.Gold++;
        m.Remove(coin);
        Note(m, "took a coin");
    }

    public override void Sight(Match m, Player<Hero> viewer, Entity other, bool sees)
    {
        if (!sees && !viewer.IsGone && other is Entity<Slime> { IsGone: false }) Note(m, "lost sight of the slime");
    }

    public override bool AllowFire(Match m, Shot shot)
    {
        Note(m, $"fired {Text(shot.Data)}, missing by [{shot.Miss}]");
        return true;
    }

    public override bool AllowShot(Match m, Shot shot) => Text(shot.Data) != "a blank";

    public override void Hit(Match m, Entity attacker, Entity victim)
    {
        if (victim is Entity<Slime> slime) Note(m, $"hit, leaving {--slime.State.Health}");
    }

    public override void Charged(Match m, Player<Hero> hero, Payment charge) =>
        Note(m, $"charged {charge.Amounts["gems"]} for {charge.Note}, refused: {Text(charge.Refusal != null)}");

    public override void Mailed(Match m, Player<Hero>? to, byte[] data) => Note(m, $"mail for slot {to?.Slot ?? 0}: {Text(data)}");

    public override void Refused(Match m, Player<Hero>? hero, Payment payment) => Note(m, $"could not pay for {payment.Note}");

    public override void Returned(Match m, Player<Hero> hero, Return from) => Note(m, $"came back, {from.Cause}: {from.Message}");

    public override bool AllowEvent(Match m, Player<Hero> sender, byte[] data)
    {
        Note(m, $"said {Text(data)}");
        return false;
    }

    public override bool AllowState(Match m, Player<Hero> owner, Hero proposed)
    {
        Note(m, $"tried {proposed.Hat} on");
        return proposed.Hat != "a crown";
    }

    public override byte[] Command(Match m, Player<Hero> hero, byte[] data)
    {
        m.State.Deeds.Add(Text(data));
        return Encoding.UTF8.GetBytes(string.Join(" and ", m.State.Deeds));
    }

    public override byte[] Posted(Match m, byte[] data)
    {
        Note(m, $"was posted {Text(data)}");
        return [];
    }

    public override void Expired(Match m) => m.MailZone(m.Tags["heir"], Encoding.UTF8.GetBytes($"{m.All<Slime>().Count} slime left"));

    public override void Stopped(Match m, Stop stop) =>
        Console.Error.WriteLine($"{m.Zone} stopped: {stop.Reason}, resumable: {Text(stop.Resumable)}, rolled back: {Text(stop.RolledBack)}");

    public override Hero Migrate(Stored old) => new() { Gold = old.Plain ? old.Data!.Length : 10 * old.As<OldHero>().Apples };

    public override Task Ended(Nakama nk, Ending ending) =>
        Console.Error.WriteLineAsync($"ended with {Text(ending.Result ?? [])} [{string.Join(' ', ending.Places ?? [])}]");

    public override Douki.IReferee Referee(string name, Douki.Wire.Start start, string label) => new Judge();

    public override Note Try(Match m, Player<Hero> hero, Trial trial)
    {
        var slime = m.Nearest<Slime>(hero)!;
        string text = "";
        switch (trial.Name)
        {
            case "look":
                text = $"{hero.State.Gold} gold at {hero.X},{hero.Y}; deeds [{string.Join(' ', m.State.Deeds)}]; " +
                    $"{m.All<Slime>().Count} slime of {slime.State.Health} at {slime.X},{slime.Y}; gate open: {Text(m.Walls.IsOpen("gate"))}";
                break;
            case "refuse" or "throw" or "meddle":
                hero.State.Gold += 5;
                m.State.Deeds.Add(trial.Name);
                m.Spawn(new Slime { Health = 7 }, new Spot(400, 200));
                m.Remove(slime);
                hero.Teleport(new Spot(100, 100));
                m.SetDoor("gate", true);
                m.Pay(hero.UserId, new() { ["gems"] = 5 });
                Note(m, "meddled");
                if (trial.Name == "throw") throw new InvalidOperationException("a secret");
                if (trial.Name == "refuse") throw new Refusal("not today");
                break;
            case "walk":
                slime.GoTo(new Spot(250, 350));
                break;
            case "walk to a closed gate":
                m.SetDoor("gate", false);
                slime.GoTo(new Spot(800, 350));
                break;
            case "cast":
                slime.Teleport(new Spot(300, 100));
                Spot wall = m.Cast(hero.At, new Spot(900, 100))!.At, body = m.Cast(hero.At, new Spot(900, 100), other => other != hero)!.At;
                text = $"wall at {wall.X},{wall.Y}; slime at {body.X},{body.Y}";
                break;
            case "squeeze":
                var squeezed = m.Spawn(new Slime(), new Spot(503, 200));
                text = $"{squeezed.X},{squeezed.Y}";
                squeezed.SetBody(30);
                text += $"; {squeezed.X},{squeezed.Y}";
                squeezed.Move(new Spot(518, 200));
                text += $"; {squeezed.X},{squeezed.Y}";
                squeezed.Teleport(new Spot(5000, 200));
                text += $"; {squeezed.X},{squeezed.Y}";
                m.Remove(squeezed);
                break;
            case "drop a coin":
                m.Spawn(new Coin(), hero.At).SetBody(10, isSensor: true);
                break;
            case "hide":
                slime.SetVisibility(Visibility.Never, hero);
                break;
            case "look back":
                hero.ShowKillCam(hero, TimeSpan.FromSeconds(30));
                hero.Clip(TimeSpan.FromSeconds(1), "looked back");
                break;
            case "wait":
                m.Cancel(m.After(TimeSpan.FromSeconds(0.1), Ring, 2));
                m.After(TimeSpan.FromSeconds(0.2), Ring, 4);
                break;
            case "work":
                m.Work(KeepAndRead, hero.UserId, ShowLuck);
                break;
            case "buy":
                foreach (int gems in new[] { 6, 5 }) m.Charge(hero.UserId, new() { ["gems"] = gems }, "a hat");
                break;
            case "mail":
                m.MailUser(hero.UserId, "hello"u8.ToArray());
                break;
            case "travel":
                hero.Travel(m.Tags["road"], entry: "back");
                break;
            case "detour":
                hero.Travel(m.Tags["detour"]);
                break;
            case "survey":
                text = $"in [{hero.State.Hat}] at {hero.X},{hero.Y} sees {hero.View().Count}; slime of radius {slime.Radius} at {slime.X},{slime.Y} sees {slime.View().Count}";
                foreach (var (larger, smaller) in m.Overlaps()) text += $"; {larger.Id} over {smaller.Id}";
                break;
            case "swell":
                m.SetBody<Slime>(90, isSensor: true);
                slime.Move(new Spot(250, 100));
                break;
            case "dash":
                slime.Dash(100, 0, 1);
                break;
            case "chase":
                slime.SetSpeed(400);
                slime.Chase(hero, 40);
                break;
            case "shout":
                hero.Emit(new Note { Text = "nearby" });
                m.Emit(new Note { Text = "here" }, hero.At);
                hero.Tell(new Note { Text = "to you" });
                break;
            case "scribble":
                m.Write("cases", "scribble", new { }, hero.UserId);
                m.Notify(hero.UserId, "scribbled");
                m.Pay("00000000-0000-4000-8000-000000000001", new() { ["gems"] = 1 }, "a ghost");
                break;
            case "mail the zone":
                m.MailZone(m.Zone, "to all"u8.ToArray());
                break;
            case "score":
                m.Score("cases", hero.UserId, 12, 3);
                break;
            case "end with too many places":
                m.End(places: [1, 2, 3, 4]);
                break;
            case "win":
                m.End("won"u8.ToArray(), [2, 1]);
                break;
            case "end":
                m.End("the end"u8.ToArray());
                break;
            case "count":
                m.SaveFirst();
                text = $"{++hero.State.Gold}";
                break;
            case "spin" or "spin again":
                while (true) hero.State.Gold++;
        }
        return new Note { Text = text, Slime = slime.Id };
    }

    static void Ring(Match m, int ticks) => Note(m, $"rang after {ticks} ticks");

    record Luck(int Lucky);

    static async Task<int> KeepAndRead(Nakama nk, string userId)
    {
        await nk.Write("cases", "luck", new Luck(7), userId);
        return (await nk.Read<Luck>("cases", "luck", userId))!.Lucky;
    }

    static void ShowLuck(Match m, string userId, Outcome<int> lucky) => Note(m, lucky.Error ?? $"read {lucky.Value}");

    static void Note(Match m, string text) => m.Emit(new Note { Text = text });

    static string Text(byte[] bytes) => Encoding.UTF8.GetString(bytes);

    static string Text(bool value) => value ? "true" : "false";
}

sealed class Judge : Douki.IReferee
{
    bool played;

    public void Step(Douki.Wire.Turn turn) => played = true;

    public void Save(Douki.Wire.Bytes state) => state.Append(played ? (byte)1 : (byte)0);

    public void Load(Douki.Wire.Bytes state) => played = state.Array[0] == 1;

    public byte[]? Result() => played ? "judged"u8.ToArray() : null;
}
