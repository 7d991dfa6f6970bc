// A stand-in for the parts of Unity that the client and its sample use, written from Unity's manual. It is not Unity.
using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    /// <summary>Once destroyed, it equals null.</summary>
    public class Object
    {
        internal bool Destroyed;

        public static bool operator ==(Object a, Object b) => ReferenceEquals(a?.Destroyed == false ? a : null, b?.Destroyed == false ? b : null);
        public static bool operator !=(Object a, Object b) => !(a == b);
        public override bool Equals(object other) => ReferenceEquals(this, other);
        public override int GetHashCode() => base.GetHashCode();

        public static void Destroy(GameObject thing) => Engine.Doomed.Add(thing);

        public static void DontDestroyOnLoad(GameObject thing) => thing.Lasting = thing.transform.parent == null;

        public static GameObject Instantiate(GameObject prefab, Transform parent)
        {
            var copy = new GameObject(prefab.name);
            copy.transform.SetParent(parent);
            foreach (MonoBehaviour script in Engine.Scripts.Where(one => one.gameObject == prefab).ToList()) copy.Add((MonoBehaviour)Activator.CreateInstance(script.GetType()));
            return copy;
        }
    }

    public sealed class GameObject : Object
    {
        internal bool Lasting;
        bool active = true;

        public GameObject(string name = "")
        {
            this.name = name;
            transform = new Transform { gameObject = this };
            Engine.Things.Add(this);
        }

        public string name { get; }
        public Transform transform { get; }
        public bool activeInHierarchy => !Destroyed && active && !IsAsset && (transform.parent == null || transform.parent.gameObject.activeInHierarchy);
        /// <summary>Marks a prefab, which is in no scene. Unity has no such field.</summary>
        public bool IsAsset;

        public void SetActive(bool value)
        {
            active = value;
            Engine.Settle();
        }

        public T AddComponent<T>() where T : MonoBehaviour => (T)Add((T)Activator.CreateInstance(typeof(T)));

        public T GetComponent<T>() where T : MonoBehaviour => Engine.Scripts.OfType<T>().FirstOrDefault(script => script.gameObject == this);

        public bool TryGetComponent<T>(out T found) where T : MonoBehaviour => (found = GetComponent<T>()) != null;

        internal MonoBehaviour Add(MonoBehaviour script)
        {
            script.gameObject = this;
            Engine.Add(script);
            return script;
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;
        public T GetComponent<T>() where T : MonoBehaviour => gameObject.GetComponent<T>();
    }

    public sealed class Transform : Component
    {
        public Vector3 localPosition { get; set; }
        public Quaternion localRotation { get; set; }
        public Transform parent { get; private set; }

        public void SetParent(Transform to, bool worldPositionStays = true)
        {
            parent = to;
            Engine.Settle();
        }
    }

    public class MonoBehaviour : Component
    {
        internal bool Enabled;
        internal Action OnStart, OnFrame;
    }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
    }

    public struct Quaternion
    {
        public Vector3 eulerAngles;
        public static Quaternion Euler(float x, float y, float z) => new Quaternion { eulerAngles = new Vector3(x, y, z) };
    }

    public enum NetworkReachability { NotReachable, ReachableViaCarrierDataNetwork, ReachableViaLocalAreaNetwork }

    public static class Application
    {
        public static bool runInBackground;
        public static NetworkReachability internetReachability = NetworkReachability.ReachableViaLocalAreaNetwork;
    }

    public static class PlayerPrefs
    {
        static readonly Dictionary<string, string> Values = new Dictionary<string, string>();
        public static bool HasKey(string key) => Values.ContainsKey(key);
        public static string GetString(string key) => HasKey(key) ? Values[key] : "";
        public static void SetString(string key, string value) => Values[key] = value;
        public static void Save() { }
    }

    public static class Time { public static double realtimeSinceStartupAsDouble => Engine.Clock.Elapsed.TotalSeconds; }

    public static class Debug
    {
        public static void Log(object message) => Console.Error.WriteLine(message);
        public static void LogWarning(object message) => LogError(message);

        public static void LogError(object message)
        {
            Log(message);
            Environment.Exit(1);
        }
    }

    public static class GUILayout
    {
        public static string Shown;
        public static bool Pressed;
        public static void Label(string text) => Shown = text;
        public static bool Button(string text) => Pressed;
    }

    public sealed class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order) { this.order = order; }
        public int order { get; }
    }

    public sealed class AddComponentMenu : Attribute { public AddComponentMenu(string menuName) { } }
    public sealed class DisallowMultipleComponent : Attribute { }
    public sealed class RequireComponent : Attribute { public RequireComponent(Type requiredComponent) { } }
    public sealed class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }

    // These share their names with Douki's messages.
    public static class Input { }
    public class Event { }
    public class Ping { }
}

#if UNITY_EDITOR
namespace UnityEditor
{
    public static class AssetDatabase
    {
        public static string GUIDToAssetPath(string guid) =>
            System.IO.Directory.GetFiles(Environment.GetEnvironmentVariable("DOUKI_ROOT") + "/client/csharp", "*.meta", System.IO.SearchOption.AllDirectories)
                .Single(meta => System.IO.File.ReadAllText(meta).Contains("guid: " + guid)).Replace(".meta", "");
    }

    namespace Build.Reporting { public sealed class BuildReport { } }
    namespace UnityLinker { public sealed class UnityLinkerBuildPipelineData { } }

    namespace Build
    {
        public interface IUnityLinkerProcessor
        {
            int callbackOrder { get; }
            string GenerateAdditionalLinkXmlFile(Reporting.BuildReport report, UnityLinker.UnityLinkerBuildPipelineData data);
        }
    }
}
#endif
