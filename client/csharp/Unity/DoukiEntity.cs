#if UNITY_5_3_OR_NEWER
using Douki.Smooth;
using UnityEngine;

namespace Douki
{
    /// <summary>What a prefab's scripts ask about their entity. <see cref="DoukiWorld"/> adds it, and fills it in before their OnEnable.</summary>
    [AddComponentMenu("Douki/Douki Entity"), DisallowMultipleComponent]
    public sealed class DoukiEntity : MonoBehaviour
    {
        /// <summary>The entity as it is drawn in this frame. Its As gives its declared state.</summary>
        public ShownEntity Entity { get; internal set; }

        /// <summary>Whether it is the player's own.</summary>
        public bool IsOwn { get; internal set; }

        internal GameObject Prefab { get; set; }
    }
}
#endif
