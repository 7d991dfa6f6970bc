using Douki.Rules;
using Douki.Smooth;
using Generated;

return await Worker.Run(new Horde(), args);

/// <summary>The twin of rules.go.</summary>
sealed class Horde : GameRules
{
    const int Monsters = 50, MonsterHealth = 30, MonsterSpeed = 150, FullHealth = 100, BiteReach = 60, SwordDamage = 10, Edge = 2000;

    public override void Start(Match m)
    {
        for (int i = 0; i < Monsters; i++) Spawn(m);
    }

    public override void Joined(Match m, Player<Hero> hero) => hero.State.Health = FullHealth;

    public override void Tick(Match m)
    {
        foreach (var monster in m.All<Monster>())
        {
            if (m.Nearest<Hero>(monster) is not { } prey) return;
            monster.Chase(prey);
            if (monster.DistanceTo(prey) > BiteReach || m.Tick < monster.State.HungryAt) continue;
            monster.State.HungryAt = m.Tick + (uint)m.TickRate;
            if (--prey.State.Health <= 0) prey.State.Health = FullHealth;
        }
    }

    public override Wound Attack(Match m, Player<Hero> hero, Swing swing)
    {
        var monster = m.Nearest<Monster>(hero)!;
        int left = monster.State.Health -= SwordDamage;
        if (left <= 0)
        {
            hero.State.Kills++;
            m.Remove(monster);
            Spawn(m);
        }
        return new Wound { Left = left };
    }

    static void Spawn(Match m) =>
        m.Spawn(new Monster { Health = MonsterHealth }, new Spot(m.Random.Next(Edge), m.Random.Next(Edge))).SetSpeed(MonsterSpeed);
}
