#if UNITY_EDITOR
using System.IO;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEditor.UnityLinker;

namespace Douki
{
    /// <summary>Hands link.xml to each build, since Unity looks for such files under Assets and not in packages.</summary>
    internal sealed class LinkXml : IUnityLinkerProcessor
    {
        /// <summary>The one in link.xml.meta, which finds the file wherever the package is.</summary>
        const string Guid = "b804f7f0730e34e540630a2f8951cb2c";

        public int callbackOrder => 0;

        public string GenerateAdditionalLinkXmlFile(BuildReport report, UnityLinkerBuildPipelineData data) =>
            Path.GetFullPath(AssetDatabase.GUIDToAssetPath(Guid));
    }
}
#endif
