import type { Replay } from "@api/table/v1/history_pb";
import { bytesToHex } from "@noble/hashes/utils.js";
import { useMemo, useState } from "preact/hooks";
import { myId } from "../api/session";
import { seedCommitment, witnessed } from "../table/entropy";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { nameOf } from "../ui/Player";
import { t } from "./texts";

/** Holds the record to what this browser saw and chose before the deal. */
function ownCheck({ hand, updates }: Replay) {
  const seen = hand && witnessed(hand.id, myId.value);
  if (!seen) return "unseen";
  const kinds = updates.flatMap(({ events }) => events.map(({ kind }) => kind));
  const seed = kinds.find((kind) => kind.case === "sealed")?.value.seed;
  if (!seed?.length) return "noSeed";
  if (seedCommitment(hand.id, seed) !== seen.commitment) return "broken";
  const seat = hand.settled?.seats.findIndex(({ player }) => player?.id === seen.playerId) ?? -1;
  const used = kinds.find((kind) => kind.case === "dealt")?.value.entropies[seat];
  if (!used?.length) return "late";
  return bytesToHex(used) === seen.entropy ? "kept" : "broken";
}

export function Verdict({ replay, downloadable }: { replay: Replay; downloadable: boolean }) {
  const [open, setOpen] = useState(false);
  const own = useMemo(() => ownCheck(replay), [replay]);
  if (!replay.verification) return null;
  const { verified, failure, events, keyId, seatsWithoutEntropy } = replay.verification;
  const sound = verified && own !== "broken";
  const leftOut = seatsWithoutEntropy.map((seat) =>
    nameOf(replay.hand?.settled?.seats[seat]?.player),
  );
  return (
    <>
      <button
        type="button"
        class={`button verdict ${sound ? "gain" : "loss"}`}
        onClick={() => setOpen(true)}
      >
        <Icon name={sound ? "shield" : "warning"} />
        {t(sound ? "verified" : "failed")}
      </button>
      {open && (
        <Dialog title={t("checks")} onClose={() => setOpen(false)}>
          <dl class="checks">
            <dt>{t("server")}</dt>
            <dd class={verified ? undefined : "loss"}>
              {verified
                ? t("serverPassed", { events, key: keyId })
                : t("serverFailed", { failure })}
            </dd>
            {leftOut.length > 0 && <dd>{t("leftOut", { names: leftOut.join(", ") })}</dd>}
            <dt>{t("browser")}</dt>
            <dd class={own === "broken" ? "loss" : undefined}>{t(own)}</dd>
            {downloadable && (
              <>
                <dt>{t("you")}</dt>
                <dd>
                  {t("yourself")} <code>cardhall audit verify FILE</code>
                </dd>
              </>
            )}
          </dl>
        </Dialog>
      )}
    </>
  );
}
