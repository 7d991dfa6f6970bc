using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Threading;

namespace UnityEngine
{
    /// <summary>The stand-in's main loop, which a test drives. As Unity does, it goes on from an await on the main thread, after the scripts' Update.</summary>
    public sealed class Engine : SynchronizationContext
    {
        const BindingFlags Members = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

        public static readonly Stopwatch Clock = Stopwatch.StartNew();
        public static readonly List<GameObject> Things = new List<GameObject>();
        internal static readonly List<GameObject> Doomed = new List<GameObject>();
        internal static readonly List<MonoBehaviour> Scripts = new List<MonoBehaviour>();
        static readonly Queue<Action> Posted = new Queue<Action>();

        public static void Begin() => SetSynchronizationContext(new Engine());

        public override void Post(SendOrPostCallback callback, object state)
        {
            lock (Posted) Posted.Enqueue(() => callback(state));
        }

        public static void Frame()
        {
            for (int i = 0; i < Scripts.Count; i++)
            {
                MonoBehaviour script = Scripts[i];
                if (!script.Enabled) continue;
                script.OnStart?.Invoke();
                script.OnStart = null;
                script.OnFrame?.Invoke();
            }
            int count;
            lock (Posted) count = Posted.Count;
            while (count-- > 0)
            {
                Action next;
                lock (Posted) next = Posted.Dequeue();
                next();
            }
            if (Doomed.Count > 0) Sweep();
        }

        public static void Pause(bool paused)
        {
            foreach (MonoBehaviour script in Scripts.Where(one => one.Enabled).ToList())
                script.GetType().GetMethod("OnApplicationPause", Members)?.Invoke(script, new object[] { paused });
        }

        /// <summary>Destroys all that was not told to last.</summary>
        public static void UnloadScene()
        {
            Doomed.AddRange(Things.Where(thing => thing.transform.parent == null && !thing.Lasting && !thing.IsAsset));
            Sweep();
        }

        public static void Quit()
        {
            Things.ForEach(thing => thing.Lasting = false);
            UnloadScene();
        }

        /// <summary>As the editor does when a script changes during play. What it cannot serialize is lost, and so is what was waiting to run.</summary>
        public static void ReloadScripts()
        {
            foreach (MonoBehaviour script in Scripts.ToList()) Enable(script, false);
            lock (Posted) Posted.Clear();
            foreach (MonoBehaviour script in Scripts)
            {
                object fresh = Activator.CreateInstance(script.GetType());
                foreach (FieldInfo field in script.GetType().GetFields(Members))
                    if (field.IsInitOnly || field.IsNotSerialized || !Survives(field.FieldType)) field.SetValue(script, field.GetValue(fresh));
            }
            Settle();
        }

        internal static void Add(MonoBehaviour script)
        {
            script.OnStart = Message(script, "Start");
            script.OnFrame = Message(script, "Update") + Message(script, "OnGUI");
            Scripts.Insert(Scripts.FindLastIndex(other => Order(other) <= Order(script)) + 1, script);
            Settle();
        }

        /// <summary>Tells each script whose object has become active or inactive.</summary>
        internal static void Settle()
        {
            foreach (MonoBehaviour script in Scripts.ToList()) Enable(script, script.gameObject.activeInHierarchy);
        }

        static void Enable(MonoBehaviour script, bool enabled)
        {
            if (script.Enabled == enabled) return;
            script.Enabled = enabled;
            Message(script, enabled ? "OnEnable" : "OnDisable")?.Invoke();
        }

        static void Sweep()
        {
            while (Doomed.Count > 0)
            {
                GameObject thing = Doomed[0];
                Doomed.RemoveAt(0);
                Doomed.AddRange(Things.Where(child => ReferenceEquals(child.transform.parent, thing.transform)));
                foreach (MonoBehaviour script in Scripts.Where(one => ReferenceEquals(one.gameObject, thing)).ToList())
                {
                    Enable(script, false);
                    Scripts.Remove(script);
                    script.Destroyed = true;
                }
                thing.Destroyed = thing.transform.Destroyed = true;
                Things.Remove(thing);
            }
        }

        static bool Survives(Type type) => type.IsPrimitive || type == typeof(string) || typeof(Object).IsAssignableFrom(type.GetElementType() ?? type) || type == typeof(string[]);

        static int Order(MonoBehaviour script) => script.GetType().GetCustomAttribute<DefaultExecutionOrder>()?.order ?? 0;

        static Action Message(MonoBehaviour script, string name)
        {
            MethodInfo method = script.GetType().GetMethod(name, Members);
            return method == null ? null : (Action)Delegate.CreateDelegate(typeof(Action), script, method);
        }
    }
}
