// The answers of douki_admin, as docs/inspector.md lists them.

export interface Label {
  readonly key?: string;
  readonly preset?: string;
  readonly zone?: string;
  readonly game?: string;
  readonly durable?: boolean;
  readonly characters?: boolean;
  readonly tick_rate: number;
  readonly max_players: number;
  readonly status?: { readonly phase: string; readonly players: number };
  readonly lockstep?: { readonly mode: string } | null;
  readonly world?: {
    readonly cell_size?: number;
    readonly bounds?: [number, number, number, number];
    readonly map?: string;
    readonly record?: boolean;
  } | null;
}

export interface Sample {
  readonly path: string;
  readonly round_trip_ms?: number;
  readonly loss_percent: number;
  readonly late_inputs: number;
  readonly held_up_ms: number;
  readonly bytes_in_per_sec: number;
  readonly bytes_out_per_sec: number;
  readonly refusals: number;
}

export interface Seat extends Partial<Sample> {
  readonly slot: number;
  readonly user_id: string;
  readonly username: string;
  readonly connected: boolean;
  readonly last_refusal?: string;
  readonly history?: Sample[];
}

export interface Tick {
  readonly engine_ms: number;
  readonly rules_ms?: number;
  readonly slowest_ms: number;
}

export interface Match {
  readonly key: string;
  readonly match_id: string;
  readonly address?: string;
  readonly age_sec: number;
  readonly label: Label;
  readonly made_by: string;
  readonly turn: number;
  readonly tick: number;
  readonly log_bytes: number;
  readonly spectators: number;
  readonly stuck_in?: string;
  readonly needs_referee?: boolean;
  readonly desyncs?: number;
  readonly waiting_for?: number[];
  readonly tick_time?: Tick & { readonly history?: Tick[] };
  readonly seats?: Seat[];
}

export interface Worker {
  readonly game: string;
  readonly version: string;
  readonly active: boolean;
  readonly matches: number;
  readonly silent?: boolean;
}

export interface Node {
  readonly id: string;
  readonly name: string;
  readonly address?: string;
  readonly draining: boolean;
  readonly unheard?: boolean;
  readonly players: number;
  readonly running: number;
  readonly workers: Worker[];
  readonly referees?: { readonly id: string; readonly matches: number }[];
  readonly found: number;
  readonly matches: Match[];
}

export interface Ended {
  readonly key: string;
  readonly label: Label;
  readonly reason: string;
  readonly message?: string;
  readonly made_by: string;
  readonly created_at: string;
  readonly ended_at: string;
  readonly players: number;
  readonly started: boolean;
  readonly shared: boolean;
  readonly desyncs?: number;
}

export interface Sleeper {
  readonly zone: string;
  readonly key: string;
  readonly preset: string;
  readonly since: string;
  readonly characters: number;
}

export interface Queue {
  readonly preset: string;
  readonly version?: string;
  readonly region?: string;
  readonly waiting: number;
  readonly longest_sec: number;
}

export interface Overview {
  readonly nodes: Node[];
  readonly sleeping_zones: { readonly count: number; readonly latest: Sleeper[] | null };
  readonly queues: Queue[];
  readonly ended: Ended[];
  readonly user_id?: string;
  readonly usernames: Record<string, string>;
  readonly partial?: boolean;
}

export interface Chosen {
  readonly id: number;
  readonly kind: number;
  readonly slot: number;
  readonly x: number;
  readonly y: number;
  readonly z?: number;
  readonly yaw?: number;
  readonly unseen?: boolean;
  readonly fields?: object;
  readonly state?: string;
}

export interface Picture {
  readonly tick: number;
  readonly entities: [id: number, kind: number, slot: number, x: number, y: number, radius: number][];
  readonly total: number;
  readonly sees?: number[];
  readonly kinds?: Record<number, string>;
  readonly open_doors?: string[];
  readonly match_fields?: object;
  readonly chosen?: Chosen;
}

export interface Desync {
  readonly turn: number;
  readonly slot: number;
  readonly witness: number;
  readonly differences?: string[];
}

export interface Clip {
  readonly key: string;
  readonly clip: number;
  readonly slot: number;
  readonly note: string;
  readonly made_at: string;
}

export interface Decoded {
  readonly kinds: Record<number, string>;
  readonly radii: Record<number, number>;
  readonly fields?: object;
  readonly ops?: ({ readonly name: string; readonly fields: object } | null)[];
}

interface Answer {
  readonly matches: Match[];
  readonly overview: Overview;
  readonly picture: Picture;
  readonly decoded: Decoded;
  readonly desyncs?: Desync[];
  readonly clips?: Clip[];
}

/** A request holds 8 kB, of which the label may take two. */
export const maxDecodedCharacters = 5000;

/** Nakama gives up on an answer after 10 s. */
const patienceMs = 12_000;

export class ServerError extends Error {
  /** 0 if there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function isMissing(error: unknown): boolean {
  return error instanceof ServerError && error.status === 404;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The browser adds the password. */
export async function rpc<T>(id: string, payload: object): Promise<T> {
  // Fetch refuses an address with a password in it, which the page's own may have.
  const response = await fetch(`${location.origin}${location.pathname.replace(/[^/]*$/, "")}rpc/${id}`, {
    method: "POST",
    headers: { "Douki-Inspector": "1" },
    body: JSON.stringify(payload),
    signal: AbortSignal.timeout(patienceMs),
  }).catch(() => {
    throw new ServerError(0, "the server does not answer");
  });
  if (response.ok) return response.json();
  const isOurs = response.headers.get("Content-Type") === "application/json";
  throw new ServerError(
    response.status,
    isOurs ? (await response.json()).message : `HTTP ${response.status}`,
  );
}

export function admin(action: string, request: object = {}): Promise<Answer> {
  return rpc("douki_admin", { action, ...request });
}
