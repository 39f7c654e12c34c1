import { Reason } from "@api/common/v1/common_pb";
import { TicketState } from "@api/matchmaking/v1/match_pb";
import { useLayoutEffect, useRef } from "preact/hooks";
import { once } from "../api/gateway";
import { inWords } from "../api/refusals";
import { findGame, roomName } from "../games";
import { type PageProps, redirect } from "../shell/router";
import { Room } from "../table/Room";
import { Waiting } from "../table/Waiting";
import { useLoad } from "../ui/loading";
import { attempt } from "../ui/Toasts";
import { latestTicket, match } from "./seats";
import { t } from "./texts";

const LONG_POLL_MS = 4_000n;
const BETWEEN_POLLS_MS = 100;

export function MatchingPage({ id: ticketId }: PageProps) {
  const waiting = useRef(false);
  const ended = useRef(false);
  const { value: polled, refusal } = useLoad(
    async () =>
      (await match.getTicket({ ticketId, waitMs: waiting.current ? LONG_POLL_MS : 0n })).ticket,
    ticketId,
    ended.current ? 0 : BETWEEN_POLLS_MS,
  );
  const ticket = polled ?? (latestTicket?.id === ticketId ? latestTicket : undefined);
  const state = ticket?.state;
  const unknown =
    refusal?.reason === Reason.NOT_FOUND || refusal?.reason === Reason.INVALID_REQUEST;
  const failed = unknown || state === TicketState.EXPIRED || state === TicketState.FAILED;
  waiting.current = state === TicketState.WAITING;
  ended.current = failed;

  const toLobby = () => redirect(`/lobby/${ticket?.game ?? ""}`);
  useLayoutEffect(() => {
    if (state === TicketState.SEATED) redirect(`/table/${ticket?.tableId}`);
    if (state === TicketState.CANCELLED) toLobby();
  }, [state]);

  const cancel = async () => {
    if (failed || (await attempt(() => once(() => match.cancelTicket({ ticketId }))))) toLobby();
  };
  const problem = ticket?.refusal ?? refusal;
  return (
    <Room game={findGame(ticket?.game)} subtitle={ticket && roomName(ticket.game, ticket.roomId)}>
      <Waiting title={t(failed ? "noTable" : "matching")}>
        {problem && <p role="alert">{inWords(problem)}</p>}
        {!problem && failed && <p role="alert">{t("expired")}</p>}
        {!failed && ticket?.buyIn ? <p>{t("matchingWith", { chips: ticket.buyIn })}</p> : null}
        <button type="button" class="button" onClick={cancel}>
          {t(failed ? "back" : "cancel")}
        </button>
      </Waiting>
    </Room>
  );
}
