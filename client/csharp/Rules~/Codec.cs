using System.Text.Json;
using System.Text.Json.Serialization;
using Douki.Declared;
using Douki.Wire;

namespace Douki.Rules;

/// <summary>The JSON of requests, effects and timers. A generated message in it is its bytes, in base64.</summary>
internal static class Codec
{
    public static readonly JsonSerializerOptions Options = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
        IncludeFields = true,
        DefaultIgnoreCondition = JsonIgnoreCondition.WhenWritingNull,
        Converters = { new MessageConverter() },
    };

    public static string Write(object? value) => JsonSerializer.Serialize(value, Options);

    public static byte[] WriteBytes(object? value) => JsonSerializer.SerializeToUtf8Bytes(value, Options);

    public static T Read<T>(string json) => JsonSerializer.Deserialize<T>(json, Options)!;

    public static T Read<T>(Bytes json) => JsonSerializer.Deserialize<T>(json.AsSpan(), Options)!;

    public static ReadOnlySpan<byte> AsSpan(this Bytes bytes) => bytes.Array.AsSpan(0, bytes.Length);

    public static T Decode<T>(byte[] data) where T : Message, new() => Fill(new T(), data, data.Length);

    public static T Fill<T>(T message, byte[] data, int count) where T : Message =>
        message.Decode(data, 0, count) ? message : throw new FormatException($"these bytes are no {message.GetType().Name}");

    private sealed class MessageConverter : JsonConverter<Message>
    {
        public override bool CanConvert(Type type) => type.IsAssignableTo(typeof(Message));

        public override Message Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options)
        {
            byte[] data = reader.GetBytesFromBase64();
            return Fill((Message)Activator.CreateInstance(type)!, data, data.Length);
        }

        public override void Write(Utf8JsonWriter writer, Message value, JsonSerializerOptions options) => writer.WriteBase64StringValue(value.Encode());
    }
}
