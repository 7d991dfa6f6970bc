using System;
using System.Threading.Tasks;
using Douki.Declared;
using Douki.Wire;

namespace Douki
{
    public sealed partial class Match
    {
        readonly OpenCommands commands = new OpenCommands();
        readonly SetState ownFields = new SetState();
        readonly Bytes wholeState = new Bytes();

        /// <summary>
        /// Gives the rules a command of game.proto, and then their reply. Commands run once each and in order, whatever happens
        /// to the connection. Otherwise the task fails with a <see cref="DoukiException"/>.
        /// It completes within <see cref="Update"/> or <see cref="Poll"/>, so await it and do not block on it.
        /// </summary>
        public async Task<TReply> Call<TRequest, TReply>(Command<TRequest, TReply> command, TRequest request)
            where TRequest : Message where TReply : Message
        {
            var message = new Command { Name = command.Name };
            request.Encode(message.Data);
            byte[] data = await Give(message);
            TReply reply = command.NewReply();
            return reply.Decode(data, 0, data.Length) ? reply : throw new DoukiException("reply_lost", "the reply to " + command.Name + " cannot be read");
        }

        /// <summary>Is <see cref="Call"/> for a game on plain bytes.</summary>
        public Task<byte[]> Command(byte[] data)
        {
            var message = new Command();
            message.Data.Set(data);
            return Give(message);
        }

        /// <summary>Sends all the fields of the player's declared state that are written_by its owner, and ignores the rest.</summary>
        public bool SetState(Message own)
        {
            wholeState.Clear();
            own.Encode(wholeState);
            ownFields.Clear();
            foreach (Field field in own.Describe())
                if (field.IsOwn) Delta.AppendField(wholeState, field.Number, ownFields.State);
            return Send(ownFields);
        }

        Task<byte[]> Give(Command command)
        {
            if (Welcome.Slot == 0) return Task.FromException<byte[]>(new DoukiException("not_allowed", "only a player gives commands"));
            if (command.Data.Length > OpenCommands.MaxBytes)
                return Task.FromException<byte[]>(new DoukiException("too_large", command.Data.Length + " bytes; a command holds at most " + OpenCommands.MaxBytes));
            var reply = commands.Add(command);
            merger.Flush(); // It is judged from where the player stands.
            SendCommands();
            return reply;
        }

        void SendCommands()
        {
            if (connection != null) commands.Send(write, DateTime.UtcNow);
        }

        /// <summary>Whether an event is the reply to a numbered command, which goes to its caller alone.</summary>
        bool TakeReply(object e)
        {
            if (e is Travel travel) commands.Abandon("the player has left the zone", travel.LastCommand);
            if (!(e is Reply reply) || !reply.Seq.HasValue) return false;
            commands.Take(reply, DateTime.UtcNow);
            SendCommands();
            return true;
        }

        /// <summary>Has <see cref="Update"/> call a function for each event of one type of game.proto. The event is valid only during the call.</summary>
        public void OnEvent<T>(ISchema schema, Action<Event, T> heard) where T : Message
        {
            string name = null;
            T fields = null;
            ReceivedEvent += e =>
            {
                if (fields == null && e.Name != null && (fields = schema.NewEvent(e.Name) as T) != null) name = e.Name;
                if (fields != null && e.Name == name && fields.Decode(e.Data)) heard(e, fields);
            };
        }
    }
}
