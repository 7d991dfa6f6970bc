import { expect, test } from "vitest";
import type { AnyType, Field } from "../src/declared/type.js";
import { readToWorker, writeResults } from "../src/rules/exchanges.js";
import { Answer, FromWorker, Result, ToWorker } from "../src/rules/worker_pb.js";

/** A message in which every field is set, so that one which is added to worker.proto is tried too. */
function full(type: AnyType): never {
  const valueIn = ({ type, number }: Field): unknown => {
    if (typeof type !== "string") return full(type);
    const given = {
      string: `\u00e9${number}`,
      bytes: Uint8Array.of(number),
      bool: true,
      sint32: -300 * number,
    };
    return given[type as keyof typeof given] ?? 300 * number;
  };
  const fieldIn = (field: Field) =>
    field.key ? [["k", valueIn(field)]] : field.list ? [valueIn(field), valueIn(field)] : valueIn(field);
  return Object.fromEntries(type.fields.map((field) => [field.property, fieldIn(field)])) as never;
}

test("exchanges are read as the usual codec reads them", () => {
  const data = ToWorker.encode(full(ToWorker));
  expect(readToWorker(data)).toEqual(ToWorker.decode(data));
  expect(() => readToWorker(data.subarray(0, data.length / 3))).toThrow();
});

test("results are written as it writes them", () => {
  const { effects, allows, reply, ...failure }: Answer = full(Answer);
  const answers = [{ effects, allows, reply }, failure, {}];
  const results = [
    { ...Result.create(), match: 300, answers },
    { ...(full(Result) as Result), answers },
  ];
  expect(writeResults(results)).toEqual(FromWorker.encode({ results } as never));
});
