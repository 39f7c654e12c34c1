// Pointer events rather than HTML's drag and drop, which fingers cannot do on most phones.
import { letGo } from "../ui/motion";

export type Drop = { on: "discard" | "win" } | { on: "group"; group: number; index: number };

const SLACK_PX = 7;
/** A card dropped on this much of another, from its left edge, goes before it. */
const BEFORE_SHARE = 0.35;

function zoneAt(x: number, y: number, card: HTMLElement): HTMLElement | undefined {
  return document
    .elementsFromPoint(x, y)
    .filter((element) => !card.contains(element))
    .map((element) => element.closest<HTMLElement>("[data-drop]"))
    .find((zone) => zone !== null);
}

function dropOn(zone: HTMLElement, x: number): Drop {
  const { drop } = zone.dataset;
  if (drop === "discard" || drop === "win") return { on: drop };
  const cards = [...zone.querySelectorAll<HTMLElement>(".held")];
  const boxes = cards.map((card) => card.getBoundingClientRect());
  const index = boxes.filter(({ left, width }) => left + width * BEFORE_SHARE < x).length;
  return { on: "group", group: Number(drop), index };
}

/** Follows a press on a held card. One that does not travel stays an ordinary click. */
export function drag(press: PointerEvent, held: HTMLElement, onDrop: (drop: Drop) => void): void {
  const face = held.firstElementChild;
  if (press.button !== 0 || !press.isPrimary || !(face instanceof HTMLElement)) return;
  const listening = new AbortController();
  const options = { signal: listening.signal };
  let zone: HTMLElement | undefined;

  const follow = ({ clientX, clientY }: PointerEvent) => {
    const [dx, dy] = [clientX - press.clientX, clientY - press.clientY];
    if (!("dragged" in held.dataset) && Math.hypot(dx, dy) < SLACK_PX) return;
    held.dataset.dragged = "";
    face.style.transform = `translate(${dx}px, ${dy}px) rotate(3deg)`;
    zone?.removeAttribute("data-over");
    zone = zoneAt(clientX, clientY, face);
    zone?.setAttribute("data-over", "");
  };

  const finish = (event: PointerEvent) => {
    listening.abort();
    if (!("dragged" in held.dataset)) return;
    const drop = zone && event.type === "pointerup" && dropOn(zone, event.clientX);
    delete held.dataset.dragged;
    zone?.removeAttribute("data-over");
    if (drop) letGo(face, event.clientX - press.clientX, event.clientY - press.clientY);
    face.style.transform = "";
    swallowClick();
    if (drop) onDrop(drop);
  };

  addEventListener("pointermove", follow, options);
  addEventListener("pointerup", finish, options);
  addEventListener("pointercancel", finish, options);
}

/** Letting go also clicks the card, which would select it. */
function swallowClick(): void {
  const swallow = (click: Event) => click.stopPropagation();
  addEventListener("click", swallow, true);
  setTimeout(() => removeEventListener("click", swallow, true));
}
