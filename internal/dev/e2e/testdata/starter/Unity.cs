// Stand-ins for the parts of Unity that the starter uses. They only let it compile.
namespace UnityEngine
{
    public class MonoBehaviour { }
    public class Texture2D { public static Texture2D whiteTexture; }
    public struct Color { public static Color white, gray, cyan, green, yellow; }
    public struct Rect { public Rect(float x, float y, float width, float height) { } }
    public static class Application { public static bool runInBackground; }
    public static class Debug { public static void LogError(object message) { } }
    public static class Screen { public static int width, height; }
    public static class GUILayout { public static void Label(string text) { } }

    public static class GUI
    {
        public static Color color;
        public static void DrawTexture(Rect position, Texture2D image) { }
    }

    public static class Input
    {
        public static float GetAxisRaw(string axis) => 0;
        public static bool GetButton(string button) => false;
    }
}
