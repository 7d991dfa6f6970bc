/**
 * Random numbers that every machine in a match agrees on, bit for bit with Go and C#.
 * Use a `Stream` in a new game; `LCG` and `frame` match games that already use them.
 * @module
 */
export { commitment, type Draw, drawn, verify } from "./drawn.js";
export { philox } from "./philox.js";
export { frame, LCG } from "./simple.js";
export { Stream, type StreamState } from "./stream.js";
