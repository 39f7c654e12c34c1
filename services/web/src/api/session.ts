import { Reason, Role } from "@api/common/v1/common_pb";
import { AccountService, type Session } from "@api/gateway/v1/account_pb";
import { createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { computed, signal } from "@preact/signals";
import { stored } from "../shell/storage";
import { setServerTime } from "./clock";
import { refusalOf } from "./refusals";

export interface SignedIn {
  id: string;
  nickname: string;
  role: Role;
  accessToken: string;
  /** Empty for an auditor's or operator's token, which cannot be renewed. */
  refreshToken: string;
  /** By the device's clock. */
  renewAtMs: number;
}

const CALL_TIMEOUT_MS = 15_000;

// A player stays signed in on the device. A staff token is forgotten with its tab.
const playerStore = stored<SignedIn>("session");
const staffStore = stored<SignedIn>("staff", "tab");
const load = () => staffStore.read() ?? playerStore.read();

export const session = signal(load());
export const myId = computed(() => session.value?.id ?? "");
export const isPlayer = computed(() => session.value?.role === Role.PLAYER);

addEventListener("storage", () => {
  session.value = load();
});

export function keep(signedIn: SignedIn): void {
  (signedIn.role === Role.PLAYER ? playerStore : staffStore).write(signedIn);
  session.value = signedIn;
}

export function begin(fresh: Session | undefined): void {
  if (!fresh?.player) return;
  const { player, accessToken, refreshToken, expiresAtMs, serverTimeMs } = fresh;
  const renewAtMs = Date.now() + 0.9 * Number(expiresAtMs - serverTimeMs);
  const { id, nickname } = player;
  setServerTime(serverTimeMs);
  keep({ id, nickname, role: Role.PLAYER, accessToken, refreshToken, renewAtMs });
}

export function forget(): void {
  (isPlayer.value ? playerStore : staffStore).write(undefined);
  session.value = undefined;
}

// gRPC-Web rather than Connect's own protocol: a refused move is then no HTTP error, and the
// browser's console stays quiet.
export function transport(...interceptors: Interceptor[]) {
  const baseUrl = location.origin;
  return createGrpcWebTransport({ baseUrl, interceptors, defaultTimeoutMs: CALL_TIMEOUT_MS });
}

/** For the calls that need no token. */
export const door = createClient(AccountService, transport());

let renewing: Promise<void> | undefined;

function renew(refreshToken: string): Promise<void> {
  renewing ??= door
    .refresh({ refreshToken })
    .then((response) => {
      if (session.peek()?.refreshToken === refreshToken) begin(response.session);
    })
    .finally(() => {
      renewing = undefined;
    });
  return renewing;
}

/** Acts on what a refusal says of the token. True if the call is worth making again. */
export function heed(reason: Reason): boolean {
  const now = session.peek();
  if (reason === Reason.TOKEN_EXPIRED && now?.refreshToken) {
    keep({ ...now, renewAtMs: 0 });
    return true;
  }
  if (now && (reason === Reason.UNAUTHENTICATED || reason === Reason.TOKEN_EXPIRED)) forget();
  return false;
}

/** Sends the access token with each call, and renews it when it is due. */
export const authorize: Interceptor = (next) => async (request) => {
  for (let first = true; ; first = false) {
    try {
      const before = session.peek();
      if (before?.refreshToken && Date.now() >= before.renewAtMs) await renew(before.refreshToken);
      const token = session.peek()?.accessToken;
      if (token) request.header.set("authorization", `Bearer ${token}`);
      return await next(request);
    } catch (error) {
      if (!heed(refusalOf(error).reason) || !first || request.stream) throw error;
    }
  }
};
