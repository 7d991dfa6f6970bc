using System;
using System.Collections.Generic;
using System.Threading;
using Douki;
using Douki.Smooth;
using Generated;
using UnityEngine;

/// <summary>Put this on a GameObject. The arrows walk, and the space bar swings. It draws squares, so that it needs no assets.</summary>
public sealed class CaveBehaviour : MonoBehaviour
{
    public string Address = "http://127.0.0.1:7350";
    public string ServerKey = "defaultkey";

    readonly CancellationTokenSource leaving = new CancellationTokenSource();
    Adventurer player;
    List<ShownEntity> entities = new List<ShownEntity>();

    async void Start()
    {
        Application.runInBackground = true;
        try
        {
            player = await Adventurer.Enter(new Server(Address) { Key = ServerKey }, Guid.NewGuid().ToString(), leaving.Token);
            if (leaving.IsCancellationRequested) player.Dispose();
        }
        catch (DoukiException error) { Debug.LogError(error.Message); }
        catch (OperationCanceledException) { }
    }

    void Update()
    {
        if (player == null) return;
        entities = player.Update();
        player.View.Steer(Input.GetAxisRaw("Horizontal"), -Input.GetAxisRaw("Vertical")); // A map's y grows downwards.
        if (Input.GetButton("Jump")) player.Attack();
    }

    void OnGUI()
    {
        if (player == null) return;
        foreach (Wall wall in (player.View.Walls ?? Walls.None).All)
            for (int i = 0; i < wall.Points.Length; i++)
            {
                int[] from = wall.Points[i], to = wall.Points[(i + 1) % wall.Points.Length];
                for (double along = 0; along < 1; along += 0.0625)
                    Draw(new Point(from[0] + (to[0] - from[0]) * along, from[1] + (to[1] - from[1]) * along), 10, Color.gray);
            }
        foreach (ShownEntity entity in entities)
        {
            if (entity.As<Hero>() != null) Draw(entity.Position, 40, Color.cyan);
            else if (entity.As<Slime>() != null) Draw(entity.Position, 44, Color.green);
            else Draw(entity.Position, 20, Color.yellow);
        }
        GUI.color = Color.white;
        GUILayout.Label(player.Summary);
    }

    void Draw(Point at, float size, Color colour)
    {
        Point offset = at - player.Position;
        GUI.color = colour;
        GUI.DrawTexture(new Rect((float)offset.X + (Screen.width - size) / 2, (float)offset.Y + (Screen.height - size) / 2, size, size), Texture2D.whiteTexture);
    }

    void OnDestroy()
    {
        leaving.Cancel();
        player?.Dispose();
    }
}
