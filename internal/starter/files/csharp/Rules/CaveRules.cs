using Douki.Rules;
using Generated;

/// <summary>The game's rules. They run on the server, and all that they keep is in the state of game.proto.</summary>
public sealed class CaveRules : GameRules
{
    const int FullHealth = 100;
    const int SwordDamage = 10;
    const int SwordReach = 100;
    const int BiteDamage = 5;
    const int BiteReach = 50;
    // A slime wakes when a hero is this near.
    const int Scent = 420;

    public override void Start(Match m) => NextWave(m);

    public override void Joined(Match m, Player<Hero> hero)
    {
        hero.State.Name = $"Hero {hero.Slot}";
        if (hero.State.Health == 0) hero.State.Health = FullHealth;
    }

    public override void Tick(Match m)
    {
        var slimes = m.All<Slime>();
        if (slimes.Count == 0) NextWave(m);
        foreach (var slime in slimes)
        {
            if (slime.State.Rest > 0) slime.State.Rest--;
            var prey = m.Nearest<Hero>(slime);
            if (prey == null || slime.DistanceTo(prey) > Scent) continue;
            slime.Chase(prey);
            if (slime.State.Rest == 0 && slime.DistanceTo(prey) <= BiteReach)
            {
                slime.State.Rest = m.TickRate;
                Bite(m, prey);
            }
        }
    }

    // Everyone gets a coin's gold, so that friends do not race for it.
    public override void Touched(Match m, Entity a, Entity b)
    {
        if (a is not Entity<Hero> || b is not Entity<Coin> coin) return;
        foreach (var hero in m.All<Hero>())
        {
            hero.State.Gold += coin.State.Value;
            hero.State.Health = Math.Min(FullHealth, hero.State.Health + 5);
        }
        m.Remove(coin);
    }

    public override Blow Attack(Match m, Player<Hero> hero, Empty request)
    {
        var struck = m.Within<Slime>(hero.At, SwordReach);
        foreach (var slime in struck)
        {
            slime.State.Health -= SwordDamage;
            if (slime.State.Health > 0)
            {
                slime.Dash(slime.X - hero.X, slime.Y - hero.Y, ticks: 3);
                continue;
            }
            m.State.Slain++;
            var coin = m.Spawn(new Coin { Value = m.State.Wave }, slime.At);
            coin.SetBody(14, isSensor: true);
            coin.SetSpeed(60);
            coin.Chase(hero);
            m.Remove(slime);
        }
        hero.Emit(new Swing { Hero = hero.Id, Reach = SwordReach });
        return new Blow { Wounded = struck.Count };
    }

    // Puts a slime on each nest of the map, tougher and faster than the last.
    static void NextWave(Match m)
    {
        int wave = ++m.State.Wave, health = 20 + 10 * wave;
        foreach (var nest in m.Map.OfClass("nest"))
            m.Spawn(new Slime { Health = health, FullHealth = health }, nest.At).SetSpeed(Math.Min(90 + 15 * wave, 240));
    }

    // A hero who falls wakes at the camp, with half their gold.
    static void Bite(Match m, Entity<Hero> hero)
    {
        hero.State.Health -= BiteDamage;
        if (hero.State.Health > 0) return;
        hero.State.Health = FullHealth;
        hero.State.Gold /= 2;
        if (m.Map.OfClass("camp").FirstOrDefault() is { } camp) hero.Teleport(camp.At);
    }
}
