using System;

namespace Douki.Declared
{
    /// <summary>The parts that a game's messages play in a world. Each method gives an empty message, or null.</summary>
    public interface ISchema
    {
        Message NewKind(uint kind);

        Message NewEvent(string name);

        Message NewMatchState();
    }

    /// <summary>A method of one of game.proto's services.</summary>
    public sealed class Command<TRequest, TReply> where TRequest : Message where TReply : Message
    {
        public Command(string name, Func<TReply> newReply)
        {
            Name = name;
            NewReply = newReply;
        }

        /// <summary>As in the service.</summary>
        public string Name { get; }

        public Func<TReply> NewReply { get; }
    }

    /// <summary>The type of a field's values. An enum is an Int32.</summary>
    public enum FieldType
    {
        Int32, UInt32, SInt32, Int64, UInt64, SInt64, Fixed32, SFixed32, Fixed64, SFixed64, Float, Double, Bool, String, Bytes, Vec, Stream, Message,
    }

    /// <summary>One field of a message, as generated code describes it in place of reflection.</summary>
    public sealed class Field
    {
        static readonly Field[] VecFields = { new Field(1, "x", FieldType.SFixed32), new Field(2, "y", FieldType.SFixed32) };

        static readonly Field[] StreamFields =
        {
            new Field(1, "seed", FieldType.UInt32), new Field(2, "id", FieldType.UInt32), new Field(3, "turn", FieldType.UInt32),
            new Field(4, "entity", FieldType.UInt32), new Field(5, "n", FieldType.UInt32),
        };

        readonly Func<Message> create;

        public Field(uint number, string name, FieldType type, Func<Message> create = null)
        {
            Number = number;
            Name = name;
            Type = type;
            this.create = create;
        }

        public uint Number { get; }

        /// <summary>As in game.proto.</summary>
        public string Name { get; }

        public FieldType Type { get; }

        public bool IsOptional { get; private set; }

        public bool IsList { get; private set; }

        /// <summary>Whether its owner writes it.</summary>
        public bool IsOwn { get; private set; }

        /// <summary>The type of the keys, if it is a map.</summary>
        public FieldType? Key { get; private set; }

        /// <summary>The fields of its values, or null if they are not messages.</summary>
        public Field[] Fields => Type == FieldType.Vec ? VecFields : Type == FieldType.Stream ? StreamFields : create?.Invoke().Describe();

        public Field AsOwn()
        {
            IsOwn = true;
            return this;
        }

        public Field AsOptional() => new Field(Number, Name, Type, create) { IsOptional = true };

        public Field InList() => new Field(Number, Name, Type, create) { IsList = true };

        public Field InMap(FieldType key) => new Field(Number, Name, Type, create) { Key = key };
    }
}
