// The player's share in each shuffle. The hash is a library's, because browsers withhold
// crypto.subtle from pages served over plain HTTP.
import type { HandView } from "@api/table/v1/play_pb";
import { sha256 } from "@noble/hashes/sha2.js";
import {
  bytesToHex,
  concatBytes,
  hexToBytes,
  randomBytes,
  utf8ToBytes,
} from "@noble/hashes/utils.js";
import { stored } from "../shell/storage";

const ENTROPY_BYTES = 32;
const WITNESSED_MAX = 100;
const DECLINE = new Uint8Array();

/** What this browser saw and chose before a deal, in hex. */
export interface Witnessed {
  handId: string;
  playerId: string;
  commitment: string;
  entropy: string;
}

const store = stored<Witnessed[]>("witnessed");
let latest: Witnessed | undefined;

function hash(...fields: (string | Uint8Array)[]): Uint8Array {
  const framed = fields.flatMap((field) => {
    const bytes = typeof field === "string" ? utf8ToBytes(field) : field;
    const length = new Uint8Array(4);
    new DataView(length.buffer).setUint32(0, bytes.length);
    return [length, bytes];
  });
  return sha256(concatBytes(...framed));
}

function entropyCommitment({ handId, playerId, entropy }: Witnessed): Uint8Array {
  return hash("cardhall/entropy/1", handId, playerId, hexToBytes(entropy));
}

export function seedCommitment(handId: string, seed: Uint8Array): string {
  return bytesToHex(hash("cardhall/seed/1", handId, seed));
}

export function witnessed(handId: string, playerId: string): Witnessed | undefined {
  const all = [latest, ...(store.read() ?? [])];
  return all.find((seen) => seen?.handId === handId && seen.playerId === playerId);
}

export function commit(hand: HandView, playerId: string): Uint8Array {
  const known = witnessed(hand.id, playerId);
  if (known) return entropyCommitment(known);
  const entropy = bytesToHex(randomBytes(ENTROPY_BYTES));
  latest = { handId: hand.id, playerId, commitment: bytesToHex(hand.commitment), entropy };
  store.write([latest, ...(store.read() ?? [])].slice(0, WITNESSED_MAX));
  return entropyCommitment(latest);
}

/** Declines unless the table still shows its own commitment and ours, as they were made. */
export function reveal(hand: HandView, playerId: string): Uint8Array {
  const seen = witnessed(hand.id, playerId);
  const shown = hand.entropyCommitments[hand.mySeat ?? -1];
  if (!seen || !shown || seen.commitment !== bytesToHex(hand.commitment)) return DECLINE;
  const unchanged = bytesToHex(shown) === bytesToHex(entropyCommitment(seen));
  return unchanged ? hexToBytes(seen.entropy) : DECLINE;
}
