// For each line of base64, reads that replay file. It answers with the error's code, or "whole", and a file of all that was good.
import { createInterface } from "node:readline";
import { create } from "@bufbuild/protobuf";
import { type Recording, ReplayError, readRecording, wire, writeRecording } from "../../src/index.js";

const fileOf = (recording: Recording) => Buffer.from(writeRecording(recording)).toString("base64");

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log("whole", fileOf(readRecording(Buffer.from(line, "base64"), 8 << 20)));
  } catch (error) {
    if (!(error instanceof ReplayError)) throw error;
    console.log(
      error.code,
      error.partial ? fileOf({ ...error.partial, end: create(wire.EndSchema) }) : "",
      error.message,
    );
  }
}
