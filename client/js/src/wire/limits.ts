// What a client may send.
export const maxInputOps = 32;
export const maxInputBytes = 1024;
export const maxCommandBytes = 2048;
/** How far a Command's seq may be past its answered. */
export const maxOpenCommands = 32;
/** How long after first sending a numbered command a client may rely on the match to know of it. */
export const commandMemoryMs = 5 * 60_000;
export const maxResultBytes = 2048;
export const maxSnapshotBytes = 2 << 20;
export const maxSnapshotPartBytes = 2000;
/** How far back the turn of a Checksum or a Snapshot may lie. */
export const maxReportAgeTurns = 3600;
/** With its envelope, a longer payload would pass Nakama's 4 KB, and Nakama would close the socket. */
export const maxPayloadBytes = 2900;
