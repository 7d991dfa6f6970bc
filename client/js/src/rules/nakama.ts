/** Names an object of Nakama's storage. With no user, the server owns it. */
export interface StorageKey {
  readonly collection: string;
  readonly key: string;
  readonly userId?: string;
}

/** Nakama's API, as its server code has it. */
export class Nakama {
  /** Calls a method of Go's `runtime.NakamaModule` with the arguments after its context, and gives the list of what it returns. */
  readonly call: (method: string, ...args: unknown[]) => Promise<unknown[]>;

  constructor(call: Nakama["call"]) {
    this.call = call;
  }

  async wallet(userId: string): Promise<Record<string, number>> {
    const [account] = (await this.call("AccountGetId", userId)) as [{ wallet?: string }];
    return JSON.parse(account.wallet || "{}");
  }

  /** Adds to a wallet, or takes from it. Within a match, `m.pay` does that exactly once. */
  async updateWallet(userId: string, changes: Record<string, number>, metadata: object = {}): Promise<void> {
    await this.call("WalletUpdate", userId, changes, metadata, true);
  }

  /** Gives an object's value, or undefined if there is none. */
  async read<Value = unknown>(key: StorageKey): Promise<Value | undefined> {
    const [objects] = (await this.call("StorageRead", [key])) as [{ value: string }[] | null];
    return objects?.[0] && JSON.parse(objects[0].value);
  }

  /** Its owner may read the object, and no client may change it. With the version "*", this fails if it exists. */
  async write(key: StorageKey, value: object, version = ""): Promise<void> {
    await this.call("StorageWrite", [{ ...key, value: JSON.stringify(value), version, permissionRead: 1 }]);
  }
}
