export * as fixed from "./fixed/index.js";
export * as rng from "./rng/index.js";
export * as smooth from "./smooth/index.js";
export * as wire from "./wire/douki_pb.js";
