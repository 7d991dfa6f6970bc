using Douki;
using Generated;
using UnityEngine;

/// <summary>A script on a prefab, which reads its entity's declared state.</summary>
public sealed class Hat : MonoBehaviour
{
    public string Worn;
    DoukiEntity drawn;

    void OnEnable() => drawn = GetComponent<DoukiEntity>();

    void Update() => Worn = drawn.Entity.As<Shopper>().Hat;
}
