import { Reason } from "@api/common/v1/common_pb";
import { LobbyService } from "@api/matchmaking/v1/lobby_pb";
import { type CreateTicketRequest, MatchService, type Ticket } from "@api/matchmaking/v1/match_pb";
import type { TableInfo } from "@api/table/v1/events_pb";
import { sleep } from "../api/clock";
import { backOffMs, client, once } from "../api/gateway";
import { refusalOf } from "../api/refusals";
import { go, redirect } from "../shell/router";
import { stored } from "../shell/storage";

export const lobby = client(LobbyService);
export const match = client(MatchService);

export const botsAllowed = stored<boolean>("bots");

/** Saves the matching screen a call: a table may deal at once, and waits only briefly for entropy. */
export let latestTicket: Ticket | undefined;

type Target = CreateTicketRequest["target"];

async function ticketPath(target: Target, buyIn = 0n): Promise<string> {
  const allowBots = botsAllowed.read() ?? true;
  const { ticket } = await once((requestId) =>
    match.createTicket({ requestId, target, buyIn, allowBots }),
  );
  latestTicket = ticket;
  return ticket?.tableId ? `/table/${ticket.tableId}` : `/match/${ticket?.id}`;
}

/** Asks for a seat and goes to the matching screen. A buy-in of 0 is the player's default. */
export async function findSeat(target: Target, buyIn?: bigint): Promise<void> {
  go(await ticketPath(target, buyIn));
}

const LAGGING = new Set([Reason.ALREADY_SEATED, Reason.INSUFFICIENT_FUNDS]);
const LAG_ATTEMPTS_MAX = 4;

/** Straight after leaving a table, of which the lobby and the wallet hear a moment later. */
export async function findAnotherSeat({ roomId }: TableInfo, buyIn?: bigint): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      return redirect(await ticketPath({ case: "roomId", value: roomId }, buyIn));
    } catch (error) {
      if (!LAGGING.has(refusalOf(error).reason) || attempt === LAG_ATTEMPTS_MAX) throw error;
      await sleep(backOffMs(attempt));
    }
  }
}
