#if UNITY_5_3_OR_NEWER
using System;
using System.Collections.Generic;
using Douki.Smooth;
using UnityEngine;

namespace Douki
{
    /// <summary>
    /// Gives each entity of the <see cref="DoukiClient"/>'s world a prefab, and moves it. They are its children, so its own
    /// transform places the world in the scene. The object of an entity that leaves is made inactive, and used for another.
    /// </summary>
    [AddComponentMenu("Douki/Douki World"), DefaultExecutionOrder(-999), DisallowMultipleComponent]
    public sealed class DoukiWorld : MonoBehaviour
    {
        const float DegreesPerYaw = 360f / 65536;

        [Tooltip("The prefab of each kind, by its number. Players are kind 0. A kind without one is not drawn.")]
        public GameObject[] Prefabs = new GameObject[0];
        [Tooltip("The prefab of the player's own entity, if it differs from the other players'.")]
        public GameObject OwnPrefab;
        [Tooltip("How many of the server's units make one of Unity's.")]
        public float UnitsPerMetre = 100;
        [Tooltip("Lays the world on X and Y, for a 2D game. Otherwise it lies on X and Z, and height is Y.")]
        public bool TwoDimensional;

        readonly Dictionary<uint, DoukiEntity> drawn = new Dictionary<uint, DoukiEntity>();
        readonly Dictionary<GameObject, Stack<DoukiEntity>> spares = new Dictionary<GameObject, Stack<DoukiEntity>>();
        readonly List<uint> gone = new List<uint>();
        // It is inactive, so that no script of a prefab runs before it has an entity.
        Transform shelf;
        WorldView world;

        /// <summary>The object of an entity that is drawn, or null.</summary>
        public DoukiEntity Find(uint id) => drawn.TryGetValue(id, out DoukiEntity found) ? found : null;

        void OnDisable()
        {
            foreach (DoukiEntity thing in drawn.Values)
                if (thing != null) Destroy(thing.gameObject);
            if (shelf != null) Destroy(shelf.gameObject);
            shelf = null;
            drawn.Clear();
            spares.Clear();
        }

        void Update()
        {
            DoukiClient client = DoukiClient.Instance;
            List<ShownEntity> shown = client != null ? client.Shown : null;
            WorldView last = world;
            world = shown != null ? client.World : null;
            gone.Clear();
            foreach (var pair in drawn)
                if (world != last || !IsStill(pair.Value, world.Find(pair.Key))) gone.Add(pair.Key);
            foreach (uint id in gone) Shelve(id);
            if (shown == null) return;
            foreach (ShownEntity entity in shown) Draw(entity);
        }

        bool IsStill(DoukiEntity thing, ShownEntity entity) =>
            thing != null && entity == thing.Entity && thing.IsOwn == (entity == world.Own) && thing.Prefab == PrefabOf(entity);

        GameObject PrefabOf(ShownEntity entity) =>
            entity == world.Own && OwnPrefab != null ? OwnPrefab : entity.Kind < Prefabs.Length ? Prefabs[entity.Kind] : null;

        void Draw(ShownEntity entity)
        {
            bool isNew = !drawn.TryGetValue(entity.Id, out DoukiEntity thing);
            if (isNew)
            {
                GameObject prefab = PrefabOf(entity);
                if (prefab == null) return;
                drawn[entity.Id] = thing = Unshelve(prefab);
                thing.Entity = entity;
                thing.IsOwn = entity == world.Own;
            }
            float x = (float)(entity.Position.X / UnitsPerMetre), y = (float)(entity.Position.Y / UnitsPerMetre), z = (float)(entity.Z / UnitsPerMetre);
            thing.transform.localPosition = TwoDimensional ? new Vector3(x, y, -z) : new Vector3(x, z, y);
            if (world.Config.World.Dimensions == 3)
            {
                float degrees = (float)entity.Yaw * DegreesPerYaw;
                thing.transform.localRotation = TwoDimensional ? Quaternion.Euler(0, 0, degrees) : Quaternion.Euler(0, degrees, 0);
            }
            if (isNew) thing.transform.SetParent(transform, false);
        }

        DoukiEntity Unshelve(GameObject prefab)
        {
            if (!spares.TryGetValue(prefab, out Stack<DoukiEntity> spare)) spares[prefab] = spare = new Stack<DoukiEntity>();
            while (spare.Count > 0)
            {
                DoukiEntity used = spare.Pop();
                if (used != null) return used; // The game may have destroyed it.
            }
            if (shelf == null)
            {
                shelf = new GameObject("Spare entities").transform;
                shelf.gameObject.SetActive(false);
                shelf.SetParent(transform, false);
            }
            GameObject made = Instantiate(prefab, shelf);
            if (!made.TryGetComponent(out DoukiEntity thing)) thing = made.AddComponent<DoukiEntity>();
            thing.Prefab = prefab;
            return thing;
        }

        void Shelve(uint id)
        {
            DoukiEntity thing = drawn[id];
            drawn.Remove(id);
            if (thing == null) return;
            thing.transform.SetParent(shelf, false);
            thing.Entity = null;
            spares[thing.Prefab].Push(thing);
        }
    }
}
#endif
