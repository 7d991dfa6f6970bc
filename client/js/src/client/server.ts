import type { Session, WebSocketAdapter } from "@heroiclabs/nakama-js";
import { bySocket, codeOf, grpc, type Judge, repeatable, verdict } from "./answers.js";
import { HTTPError, hasCode, Missing } from "./errors.js";
import { Homes } from "./homes.js";
import { LifeCycle } from "./lifecycle.js";
import { basic, callAt, type Node, Nodes, type Request } from "./nodes.js";
import { setTokens, type Tokens } from "./session.js";
import { Socket } from "./socket.js";

/** How long before it expires a token is renewed. Nakama's last 60 s by default. */
const renewMarginSec = 15;
/** When `keepFresh` renews it, so that a reconnect never has to. */
const aheadMarginSec = renewMarginSec + 5;
// A renewal for `keepFresh` comes no sooner than the first, and after the second if a token's life is unknown.
const soonestRefreshMs = 1000;
const blindRefreshMs = 60_000;

type Host = Node & { readonly serverkey: string; readonly autoRefreshSession: boolean };

/** One user's way to the nodes of a server. */
export class Server {
  readonly homes = new Homes();
  readonly #nodes: Nodes<Host>;
  #session: Session;
  readonly #adapter: () => WebSocketAdapter;
  /** When a refresh token is about half spent. The game may renew the session too. */
  #refresh = { token: "", at: 0 };

  constructor(
    nodes: readonly Host[],
    session: Session,
    adapter: () => WebSocketAdapter,
    readonly life = new LifeCycle(false),
  ) {
    this.#nodes = new Nodes(nodes);
    this.#session = session;
    this.#adapter = adapter;
  }

  setSession(session: Session): void {
    const [own, given] = [this.#session.user_id, session.user_id];
    if (given !== own) {
      throw new RangeError(
        `the session is of the user ${given}, and this client is ${own}; make a new client`,
      );
    }
    this.#session = session;
  }

  /** Calls as the user, on as many nodes as the judge allows. It tries a new token if the server rejects the first: the two clocks may differ. */
  async call(request: Request, judge: Judge, signal?: AbortSignal): Promise<unknown> {
    const withToken = (token: string) =>
      this.#nodes.try((node) => callAt(node, `Bearer ${token}`, request, signal), judge, signal);
    const token = await this.#token(signal);
    try {
      return await withToken(token);
    } catch (error) {
      if (!(error instanceof HTTPError && error.status === 401)) throw error;
      return withToken(await this.#token(signal, token));
    }
  }

  /** Opens a socket for `use`, on as many nodes as the judge allows. */
  async onSocket<T>(
    signal: AbortSignal | undefined,
    use: (socket: Socket) => Promise<T>,
    judge = bySocket,
    matchId?: string,
  ): Promise<T> {
    let opened = false;
    const withToken = (token: string) => {
      const attempt = async (node: Node) => {
        const socket = await Socket.open(this.#adapter(), node, token, signal);
        opened = true;
        return use(socket).catch((error) => {
          socket.close();
          throw error;
        });
      };
      return this.#tryHome(matchId, attempt, judge, signal);
    };
    const token = await this.#token(signal);
    try {
      return await withToken(token);
    } catch (error) {
      if (opened || signal?.aborted || !hasCode(error, "disconnected")) throw error;
      // A browser does not say why a socket would not open. A call does, and renews a token that the server rejects.
      await this.call({ path: "/v2/account" }, repeatable, signal).catch((refusal) => {
        if (codeOf(refusal) === grpc.unauthenticated) throw refusal;
      });
      if (this.#session.token === token) throw error;
      return withToken(this.#session.token);
    }
  }

  /**
   * A match that runs elsewhere is tried at its own address first. Any other is tried there only if the usual
   * addresses lead to a node that lacks it, as a load balancer may.
   */
  async #tryHome<T>(
    matchId: string | undefined,
    attempt: (node: Node) => Promise<T>,
    judge: Judge,
    signal?: AbortSignal,
  ): Promise<T> {
    const home = this.homes.of(matchId);
    const usual = () => this.#nodes.try(attempt, judge, signal);
    if (!home) return usual();
    const atHome = (otherwise: () => Promise<T>) =>
      attempt(home.node).catch((error) =>
        signal?.aborted || judge(error) === verdict.final ? Promise.reject(error) : otherwise(),
      );
    const isUsual = this.#nodes.all.some(
      ({ host, port }) => host === home.node.host && port === home.node.port,
    );
    const afterUsual = (error: unknown): Promise<T> => {
      if (judge(error) !== verdict.notHere || (isUsual && !home.elsewhere)) throw error;
      return home.elsewhere ? Promise.reject(new Missing()) : atHome(() => Promise.reject(error));
    };
    return home.elsewhere ? atHome(() => usual().catch(afterUsual)) : usual().catch(afterUsual);
  }

  /**
   * Renews a session whose token is nearly spent or whose refresh token is half spent, so that a reconnect finds it good.
   * Call it often: it does nothing until that is due.
   */
  keepFresh(signal: AbortSignal | undefined): void {
    const { token, refresh_token: refreshToken } = this.#session;
    if (this.#refresh.token !== refreshToken) {
      this.#refresh = { token: refreshToken, at: Date.now() + this.#refreshWaitMs() };
    }
    if (Date.now() < this.#refresh.at) return;
    this.#refresh.at = Date.now() + 5 * soonestRefreshMs;
    this.#token(signal, token).catch(() => {}); // It is tried again.
  }

  /** It does not trust this device's clock alone: the refresh token also outlives the token by a known time. */
  #refreshWaitMs(): number {
    const { expires_at: expires = 0, refresh_expires_at: end = 0 } = this.#session;
    const livesSec = [end - Date.now() / 1000, end - expires].filter((life) => life > 0);
    const waitMs =
      livesSec.length > 0 ? Math.max((1000 * Math.min(...livesSec)) / 2, soonestRefreshMs) : blindRefreshMs;
    const leftSec = expires - Date.now() / 1000 - aheadMarginSec;
    return leftSec > aheadMarginSec ? Math.min(waitMs, 1000 * leftSec) : waitMs;
  }

  async #token(signal: AbortSignal | undefined, rejected?: string): Promise<string> {
    const session = this.#session;
    const stale = session.token === rejected || session.isexpired(Date.now() / 1000 + renewMarginSec);
    if (stale && session.refresh_token && this.#nodes.all.every((node) => node.autoRefreshSession)) {
      const request = {
        path: "/v2/account/session/refresh",
        body: JSON.stringify({ token: session.refresh_token }),
      };
      const attempt = (node: Host) => callAt(node, basic(node.serverkey), request, signal);
      try {
        const renewed = (await this.#nodes.try(attempt, repeatable, signal)) as Tokens | undefined;
        setTokens(session, renewed?.token ?? "", renewed?.refresh_token ?? "");
      } catch (error) {
        if (this.#session === session) throw error; // Or else the game has given a new one meanwhile.
      }
    }
    return this.#session.token;
  }
}
