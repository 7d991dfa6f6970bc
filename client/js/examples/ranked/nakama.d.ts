// The parts of Nakama's JavaScript runtime that server.ts uses. Its makers publish all of it in nakama-common.
declare namespace nkruntime {
  interface Context {
    userId?: string;
  }

  interface StorageKey {
    collection: string;
    key: string;
    userId: string;
  }

  interface StorageObject extends StorageKey {
    value: object;
    version: string;
  }

  interface Nakama {
    base64Decode(text: string): ArrayBuffer;
    binaryToString(data: ArrayBuffer): string;
    leaderboardCreate(
      id: string,
      authoritative: boolean,
      order: "descending",
      operator: "best",
      resetSchedule: null,
      metadata: null,
      enableRanks: boolean,
    ): void;
    leaderboardRecordWrite(id: string, userId: string, username: string, score: number): void;
    storageRead(keys: StorageKey[]): StorageObject[];
    storageWrite(objects: (StorageObject & { permissionWrite: 0 | 1 })[]): void;
  }

  interface Ticket {
    minCount: number;
    maxCount: number;
    query: string;
    stringProperties?: Record<string, string>;
    numericProperties?: Record<string, number>;
  }

  type Handler<In, Out> = (ctx: Context, logger: unknown, nk: Nakama, input: In) => Out;

  interface Initializer {
    registerRpc(id: string, handler: Handler<string, string>): void;
    registerRtBefore<Envelope>(id: string, handler: Handler<Envelope, Envelope>): void;
  }
}
