import { Reason, type Refusal } from "@api/common/v1/common_pb";
import { PlayService } from "@api/gateway/v1/play_pb";
import { MatchService } from "@api/matchmaking/v1/match_pb";
import type { Left } from "@api/table/v1/events_pb";
import {
  AnswerSchema,
  CommandSchema,
  type Frame,
  PromptKind,
  type Update,
} from "@api/table/v1/play_pb";
import { create, type MessageInitShape } from "@bufbuild/protobuf";
import type { Any } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { batch, signal } from "@preact/signals";
import { setServerTime, sleep } from "../api/clock";
import {
  answerWithinMs,
  backOffMs,
  client,
  dropDeadConnections,
  newRequestId,
  once,
} from "../api/gateway";
import { refusalOf } from "../api/refusals";
import { heed, myId } from "../api/session";
import { witness } from "../verdict/reports";
import { gameEvents } from "./scene";

/** For a gateway whose frames do not say how often they come. */
const KEEP_ALIVE_MS = 15_000;
/** How late a frame may be when a phone wakes up. Otherwise it may take twice its time. */
const LATE_ON_WAKING_MS = 2_000;
const ECHO_WAIT_MS = 1_000;
const STORY_MAX = 30;
const CURSORS_MAX = 50;

const PASSING = new Set([
  Reason.UNAVAILABLE,
  Reason.INTERNAL,
  Reason.TOO_SLOW,
  Reason.OVERLOADED,
  Reason.RATE_LIMITED,
]);

const play = client(PlayService);
const match = client(MatchService);

type CommandKind = MessageInitShape<typeof CommandSchema>["kind"];

interface Shown {
  update: Update;
  events: Any[];
  story: Any[];
}

/** Follows one table through any outage, and sends the player's commands to it in order. */
export class LiveTable {
  readonly shown = signal<Shown | undefined>(undefined);
  readonly connected = signal(true);
  /** Why the watch is over for good. */
  readonly ended = signal<Refusal | undefined>(undefined);
  /** How the player's seating ended. */
  readonly left = signal<Left | undefined>(undefined);

  private readonly recorder = witness.peek().recorder();
  private closed = false;
  private stream = new AbortController();
  private cursors: string[] = [];
  private echo: { cursor: string; arrived: () => void } | undefined;
  /** Whether the next watch only replaces a broken one, and so does not show that anyone is here. */
  private automatic = false;
  private answeredPrompt = "";
  private sending: Promise<unknown> = Promise.resolve();

  constructor(readonly id: string) {}

  async watch(): Promise<void> {
    this.ended.value = undefined;
    this.automatic = false;
    for (let failures = 0; !this.closed; failures++) {
      const refusal = await this.follow(answerWithinMs(failures), () => {
        failures = 0;
      });
      if (this.closed) return;
      if (refusal && !heed(refusal.reason) && !PASSING.has(refusal.reason)) {
        this.recorder.stop();
        this.ended.value = refusal;
        this.connected.value = true;
        return;
      }
      // A stream also ends when its token is due, which is no news to the player.
      if (failures > 0) this.connected.value = false;
      await sleep(Math.max(backOffMs(failures), Number(refusal?.retryAfterMs ?? 0)));
    }
  }

  close(): void {
    this.closed = true;
    this.recorder.stop();
    this.stream.abort();
  }

  move(command: Any): Promise<void> {
    const value = this.answering(command);
    return this.send({ case: "move", value });
  }

  spendItem(command: Any): Promise<unknown> {
    const move = this.answering(command);
    return this.inTurn(() =>
      once((requestId) => match.useItem({ requestId, tableId: this.id, move })),
    );
  }

  topUp(chips: bigint): Promise<unknown> {
    return once((requestId) => match.topUp({ requestId, tableId: this.id, chips }));
  }

  comeBack(): Promise<void> {
    return this.send({ case: "comeBack", value: {} });
  }

  leave(): Promise<void> {
    return this.send({ case: "leave", value: {} });
  }

  /** Names the prompt that the player was looking at, however late the move is sent. */
  private answering(command: Any) {
    return { promptId: this.shown.peek()?.update.prompt?.id ?? "", command };
  }

  private inTurn<T>(call: () => Promise<T>): Promise<T> {
    const result = this.sending.then(call);
    this.sending = result.catch(() => undefined);
    return result;
  }

  private send(kind: CommandKind): Promise<void> {
    return this.inTurn(async () => {
      const { cursor } = await this.deliver(kind);
      // The answer and the update come by different connections, in either order.
      if (this.cursors.includes(cursor)) return;
      await new Promise<void>((arrived) => {
        this.echo = { cursor, arrived };
        setTimeout(arrived, ECHO_WAIT_MS);
      });
    });
  }

  /** An attempt that gets no answer is soon given up, since its connection may be dead. */
  private async deliver(kind: CommandKind) {
    const command = create(CommandSchema, { requestId: newRequestId(), tableId: this.id, kind });
    const noteAnswer = await this.recorder.sending(command);
    const answer = create(AnswerSchema, { requestId: command.requestId, tableId: this.id });
    let attempts = 0;
    try {
      const response = await once(async () => {
        try {
          return await play.send({ command }, { timeoutMs: answerWithinMs(attempts++) });
        } catch (error) {
          if (ConnectError.from(error).code === Code.DeadlineExceeded) await dropDeadConnections();
          throw error;
        }
      });
      noteAnswer({ ...answer, cursor: response.cursor });
      return response;
    } catch (error) {
      // The refusal of a retry does not show that the first attempt was not carried out.
      const refusal = refusalOf(error);
      if (attempts === 1 && !PASSING.has(refusal.reason)) noteAnswer({ ...answer, refusal });
      throw error;
    }
  }

  /** Reads one stream, until it ends or goes silent. */
  private async follow(firstFrameMs: number, onUpdate: () => void): Promise<Refusal | undefined> {
    const stream = new AbortController();
    this.stream = stream;
    const abort = () => stream.abort();
    let silence = setTimeout(abort, firstFrameMs);
    let frameDueMs = Date.now() + firstFrameMs;
    const onWaking = () => Date.now() > frameDueMs + LATE_ON_WAKING_MS && abort();
    document.addEventListener("visibilitychange", onWaking);
    addEventListener("online", abort);
    try {
      const watch = { tableId: this.id, cursor: this.cursors.at(-1), automatic: this.automatic };
      for await (const { frame } of play.watch(
        { watch },
        { signal: stream.signal, timeoutMs: 0 },
      )) {
        clearTimeout(silence);
        const keepAliveMs = frame?.keepAliveMs || KEEP_ALIVE_MS;
        silence = setTimeout(abort, 2 * keepAliveMs);
        frameDueMs = Date.now() + keepAliveMs;
        if (!frame) continue;
        setServerTime(frame.serverTimeMs);
        if (frame.updates.length === 0) continue;
        onUpdate();
        batch(() => this.take(frame));
      }
      return undefined;
    } catch (error) {
      if (stream.signal.aborted && !this.closed) await dropDeadConnections();
      return refusalOf(error);
    } finally {
      clearTimeout(silence);
      document.removeEventListener("visibilitychange", onWaking);
      removeEventListener("online", abort);
    }
  }

  private take({ updates }: Frame): void {
    this.connected.value = true;
    this.automatic = true;
    for (const update of updates) this.recorder.saw(update);
    for (const { cursor, events } of updates) {
      this.cursors = [...this.cursors.slice(-CURSORS_MAX), cursor];
      if (cursor === this.echo?.cursor) this.echo.arrived();
      for (const { kind } of events) {
        if (kind.case === "left" && kind.value.playerId === myId.peek())
          this.left.value = kind.value;
        if (kind.case === "seated" && kind.value.player?.id === myId.peek())
          this.left.value = undefined;
      }
    }
    const update = updates.findLast(({ view }) => view);
    if (!update) return;
    const before = this.shown.peek();
    const ofThisHand = updates.filter(({ handId }) => handId === update.handId);
    const earlier = before?.update.handId === update.handId ? before.story : [];
    this.shown.value = {
      update,
      events: gameEvents(ofThisHand.filter(({ catchingUp }) => !catchingUp)),
      story: [...earlier, ...gameEvents(ofThisHand)].slice(-STORY_MAX),
    };
    if (!update.catchingUp) this.shareEntropy(update);
  }

  private async shareEntropy({ prompt, view }: Update): Promise<void> {
    const hand = view?.hand;
    const committing = prompt?.kind === PromptKind.COMMIT_ENTROPY;
    if (!hand || !(committing || prompt?.kind === PromptKind.REVEAL_ENTROPY)) return;
    if (prompt.id === this.answeredPrompt) return;
    this.answeredPrompt = prompt.id;
    const share = await (committing ? this.recorder.commit(hand) : this.recorder.reveal(hand));
    const value = { handId: hand.id, value: share };
    const kind = { case: committing ? "commitEntropy" : "revealEntropy", value } as const;
    // If it comes too late the hand is dealt without it, and its check says so.
    this.deliver(kind).catch(() => undefined);
  }
}
