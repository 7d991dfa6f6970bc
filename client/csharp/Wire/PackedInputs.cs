namespace Douki.Wire
{
    /// <summary>Reads the packed inputs of docs/protocol.md.</summary>
    internal static class PackedInputs
    {
        const int StepBits = 2;
        const ulong LongStep = 3;

        /// <summary>Moves a turn's packed inputs, if it has any, into Inputs. It gives false if they are cut off, or name no slot.</summary>
        public static bool Unpack(Turn turn)
        {
            if (!turn.HasPackedInputs) return true;
            turn.Inputs.Clear();
            var r = new Reader(turn.PackedInputs.Array, 0, turn.PackedInputs.Length);
            SlotInput input = null;
            for (ulong slot = 0; r.More;)
            {
                ulong header = r.Varint();
                slot += header & LongStep;
                if ((header & LongStep) == LongStep) slot += r.Number();
                var op = r.Take(header >> StepBits);
                if (r.Failed || slot == 0 || slot > uint.MaxValue) return false;
                if (input == null || input.Slot != slot)
                {
                    input = turn.Inputs.Add();
                    input.Slot = (uint)slot;
                }
                input.Ops.Add().Set(op.Array, op.Offset, op.Count);
            }
            turn.PackedInputs.Clear();
            turn.HasPackedInputs = false;
            return true;
        }
    }
}
