import { Reason } from "@api/common/v1/common_pb";
import type { DescService } from "@bufbuild/protobuf";
import { type Client, createClient } from "@connectrpc/connect";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { sleep } from "./clock";
import { refusalOf } from "./refusals";
import { authorize, transport } from "./session";

const signedIn = transport(authorize);

/** A client of one of the gateway's services, which calls as whoever is signed in. */
export function client<Service extends DescService>(service: Service): Client<Service> {
  return createClient(service, signedIn);
}

export function newRequestId(): string {
  return bytesToHex(randomBytes(16));
}

const ATTEMPTS_MAX = 8;

export function backOffMs(attempt: number): number {
  return Math.min(3_000, 200 * 2 ** attempt) * (0.75 + Math.random() / 2);
}

/** How long an attempt at a table may go unanswered. It grows, for the sake of slow networks. */
export function answerWithinMs(attempt: number): number {
  return Math.min(10_000, 3_000 + 1_000 * attempt);
}

/** What browsers keep open to one host over HTTP/1.1. */
const POOLED_CONNECTIONS = 6;
const PROBE_MS = 1_000;

/**
 * Tries all of the browser's idle connections at once, so that it closes those that do not answer.
 * Otherwise each retry would wait on the next dead one.
 */
export async function dropDeadConnections(): Promise<void> {
  const probe = () =>
    fetch("/icon.svg", {
      method: "HEAD",
      cache: "no-store",
      signal: AbortSignal.timeout(PROBE_MS),
    });
  await Promise.allSettled(Array.from({ length: POOLED_CONNECTIONS }, probe));
}

/** Makes a call until it has an answer. Every attempt has the same request id, so it acts once. */
export async function once<T>(call: (requestId: string) => Promise<T>): Promise<T> {
  const requestId = newRequestId();
  for (let attempt = 1; ; attempt++) {
    try {
      return await call(requestId);
    } catch (error) {
      const { reason } = refusalOf(error);
      const open = reason === Reason.UNAVAILABLE || reason === Reason.INTERNAL;
      if (!open || attempt === ATTEMPTS_MAX) throw error;
      await sleep(backOffMs(attempt));
    }
  }
}
