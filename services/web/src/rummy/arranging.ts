// Moving cards about in one's hand. What the groups are worth is for the table to say.

/** A card in the hand. Its id tells the two copies of a card apart. */
export interface Held {
  id: string;
  card: string;
}

export type Layout = Held[][];

export function layOut(groups: readonly { cards: readonly string[] }[]): Layout {
  const copies = new Map<string, number>();
  return groups.map(({ cards }) =>
    cards.map((card) => {
      const copy = (copies.get(card) ?? 0) + 1;
      copies.set(card, copy);
      return { id: `${card}.${copy}`, card };
    }),
  );
}

export function toGroups(layout: Layout): { cards: string[] }[] {
  return layout.map((group) => ({ cards: group.map(({ card }) => card) }));
}

/** Puts cards into a group, before its card number `index`. A group past the last is a new one. */
export function place(layout: Layout, ids: readonly string[], group: number, index = 0): Layout {
  const moved = layout.flat().filter(({ id }) => ids.includes(id));
  const stays = ({ id }: Held) => !ids.includes(id);
  return [...layout, []]
    .map((cards, at) =>
      at === group
        ? [...cards.slice(0, index).filter(stays), ...moved, ...cards.slice(index).filter(stays)]
        : cards.filter(stays),
    )
    .filter((cards) => cards.length > 0);
}

/** Moves a card one place left or right, into the next group from the end of its own. */
export function nudge(layout: Layout, id: string, step: -1 | 1): Layout {
  const group = layout.findIndex((cards) => cards.some((held) => held.id === id));
  const cards = layout[group] ?? [];
  const index = cards.findIndex((held) => held.id === id);
  if (cards[index + step]) return place(layout, [id], group, step < 0 ? index - 1 : index + 2);
  if (step > 0) return place(layout, [id], group + 1);
  const before = layout[group - 1];
  return before ? place(layout, [id], group - 1, before.length) : layout;
}
