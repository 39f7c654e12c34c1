import type { ComponentChildren } from "preact";
import { t } from "./texts";

const SUITS = {
  S: "M50 2C38 22 6 38 6 60c0 13 10 21 21 21 8 0 15-4 19-10-1 12-5 20-13 27h34c-8-7-12-15-13-27 4 6 11 10 19 10 11 0 21-8 21-21C94 38 62 22 50 2Z",
  H: "M50 96C40 76 4 58 4 31 4 16 15 6 28 6c10 0 19 6 22 17C53 12 62 6 72 6c13 0 24 10 24 25 0 27-36 45-46 65Z",
  C: "M50 3a21 21 0 0 0-14 37 21.5 21.5 0 1 0 10 29c-1 13-5 22-13 29h34c-8-7-12-16-13-29a21.5 21.5 0 1 0 10-29A21 21 0 0 0 50 3Z",
  D: "M50 1Q67 28 89 50 67 72 50 99 33 72 11 50 33 28 50 1Z",
};
const SIGNS = { S: "♠", H: "♥", C: "♣", D: "♦" };

/** What the king, the queen and the jack wear. */
const HEADWEAR: Record<string, string> = {
  K: "M46 80l-5-25 13 11 10-17 10 17 13-11-5 25zM62 38h4v4h4v4h-4v5h-4v-5h-4v-4h4z",
  Q: "M47 80l-6-19q9 9 11-5 7 11 12-6 5 17 12 6 2 14 11 5l-6 19zM64 41a4 4 0 1 0 .1 0zM51 48a3 3 0 1 0 .1 0zM77 48a3 3 0 1 0 .1 0z",
  J: "M45 80q-5-19 18-19 21 0 20 19zM66 60q1-18 22-20-1 17-18 21z",
};

function suitOf(card: string) {
  return card.slice(-1) as keyof typeof SUITS;
}

export function rankOf(card: string): string {
  return card.slice(0, -1);
}

export function suitName(suit: string): string {
  return t(suitOf(suit));
}

/** For screen readers: "10 of hearts". */
export function cardName(card: string): string {
  if (!card) return t("faceDown");
  return card === "JK" ? t("joker") : t("card", { rank: rankOf(card), suit: suitName(card) });
}

/** For sentences: "10♥". */
export function cardText(card: string): string {
  return card === "JK" ? t("joker") : `${rankOf(card)}${SIGNS[suitOf(card)]}\ufe0e`;
}

export function Suit({ suit }: { suit: string }) {
  return (
    <svg class={`suit suit-${suit}`} viewBox="0 0 100 100" role="img" aria-label={suitName(suit)}>
      <path d={SUITS[suitOf(suit)]} />
    </svg>
  );
}

function Joker() {
  return (
    <>
      {[..."JOKER"].map((letter, row) => (
        <text key={letter} class="card-joker-letter" x="17" y={27 + row * 24}>
          {letter}
        </text>
      ))}
      <g transform="translate(22 30) scale(.78)">
        <path d="M44 92q1-24-9-28 16-9 23 12 0-24 7-34 7 10 6 34 7-21 22-12-10 4-9 28z" />
        <path
          class="card-gilt"
          d="M42 94h44v8H42zM35 62a5 5 0 1 0 .1 0zM65 34a5 5 0 1 0 .1 0zM92 62a5 5 0 1 0 .1 0z"
        />
        <path d="M42 105h44l-5 15-9-9-8 14-8-14-9 9z" />
      </g>
    </>
  );
}

function Face({ card }: { card: string }) {
  const rank = rankOf(card);
  const pip = SUITS[suitOf(card)];
  const headwear = HEADWEAR[rank];
  return (
    <>
      <text class={rank === "10" ? "card-rank card-ten" : "card-rank"} x="22" y="35">
        {rank}
      </text>
      <path d={pip} transform="translate(8 47) scale(.28)" />
      {headwear ? (
        <g transform="translate(12 13) scale(.9)">
          <path class="card-gilt" d={headwear} />
          <path class="card-skin" d="M50 82h28v8a14 14 0 0 1-28 0z" />
          <path d="M38 133q0-27 17-29l9 6 9-6q17 2 17 29zM45 78h38v5H45zM57 88h3v3h-3zM68 88h3v3h-3z" />
          <path class="card-paper" d={pip} transform="translate(56 114) scale(.16)" />
        </g>
      ) : (
        <path d={pip} transform="translate(44 81) scale(.51)" />
      )}
    </>
  );
}

export interface CardProps {
  /** Such as "10H" or "JK". Empty for one that lies face down. */
  card: string;
  wild?: boolean;
  /** Names it across updates, so that it glides to wherever it lies next. */
  flight?: string;
  /** The anchor that it flies in from when it first shows. */
  from?: string;
  children?: ComponentChildren;
}

export function Card({ card, wild, flight, from, children }: CardProps) {
  const look = card ? `suit-${card === "JK" ? "joker" : suitOf(card)}` : "card-back";
  return (
    <span
      class={`card ${look}${wild ? " card-wild" : ""}`}
      role="img"
      aria-label={wild ? t("wild", { card: cardName(card) }) : cardName(card)}
      data-flight={flight}
      data-from={from}
    >
      {card && (
        <svg viewBox="0 0 100 140" aria-hidden="true">
          {card === "JK" ? <Joker /> : <Face card={card} />}
          {wild && (
            <path
              class="card-star"
              d="M20 103l4.5 9 10 1.5-7 7 1.5 10-9-5-9 5 1.5-10-7-7 10-1.5z"
            />
          )}
        </svg>
      )}
      {children}
    </span>
  );
}

/** A few cards spread out, as an ornament. */
export function Fan({ cards }: { cards: readonly string[] }) {
  return (
    <span class="fan" aria-hidden="true">
      {cards.map((card, place) => (
        <span key={place} style={{ "--turn": place - (cards.length - 1) / 2 }}>
          <Card card={card} />
        </span>
      ))}
    </span>
  );
}
