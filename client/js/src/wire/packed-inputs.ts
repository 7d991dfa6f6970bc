import { create } from "@bufbuild/protobuf";
import { type SlotInput, SlotInputSchema, type Turn } from "./douki_pb.js";
import { PackedReader } from "./packed-reader.js";

/** The step that says that the rest of it follows. It is also the mask of a step in an op's header. */
const longStep = 3;

/** Moves a turn's packed inputs, if it has any, into `inputs`. It throws on malformed ones. */
export function unpackInputs(turn: Turn): void {
  if (turn.packedInputs === undefined) return;
  const inputs: SlotInput[] = [];
  for (const reader = new PackedReader(turn.packedInputs); !reader.done; ) {
    const header = reader.number();
    const step = (header & longStep) === longStep ? longStep + reader.number() : header & longStep;
    if (step > 0) inputs.push(create(SlotInputSchema, { slot: (inputs.at(-1)?.slot ?? 0) + step }));
    const input = inputs.at(-1);
    if (!input) throw new Error("an op has no slot");
    input.ops.push(reader.bytes(header >>> 2));
  }
  turn.inputs = inputs;
  delete turn.packedInputs;
}
