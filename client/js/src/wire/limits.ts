// What a client may send.
export const maxInputOps = 32;
export const maxInputBytes = 1024;
export const maxResultBytes = 2048;
export const maxSnapshotBytes = 2 << 20;
export const maxSnapshotPartBytes = 2000;
/** How far back the turn of a Checksum or a Snapshot may lie. */
export const maxReportAgeTurns = 3600;
/** With its envelope, a longer payload would pass Nakama's 4 KB, and Nakama would close the socket. */
export const maxPayloadBytes = 2900;
