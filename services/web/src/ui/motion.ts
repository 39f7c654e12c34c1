// Cards glide between the places that the views give them. Nothing waits for an animation.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const FLIGHT = { duration: 380, easing: "cubic-bezier(.2,.8,.25,1)" };
const STAGGER_MS = 30;

interface Place {
  x: number;
  y: number;
  width: number;
}

/** A card that was just dragged, and how far. */
let released: { flight?: string; dx: number; dy: number } | undefined;

/** Has a dragged card fly on from where it was let go, rather than from where it lay. */
export function letGo(card: HTMLElement, dx: number, dy: number): void {
  released = { flight: card.dataset.flight, dx, dy };
}

function still(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}

/** The centre of an element as laid out, whatever animation it is in. */
function placeOf(element: HTMLElement, root: HTMLElement): Place {
  const width = element.offsetWidth;
  const place = { x: width / 2, y: element.offsetHeight / 2, width };
  let step: Element | null = element;
  for (; step instanceof HTMLElement && step !== root; step = step.offsetParent) {
    place.x += step.offsetLeft;
    place.y += step.offsetTop;
  }
  return place;
}

function anchor(root: HTMLElement, name: string | undefined): Place | undefined {
  const element = root.querySelector<HTMLElement>(`[data-anchor="${name}"]`);
  return element ? placeOf(element, root) : undefined;
}

/** Flies each `data-flight` element in from where it last lay, or from its `data-from` anchor. */
export function useFlights(rootRef: RefObject<HTMLElement | null>): void {
  const last = useRef({ places: new Map<string, Place>(), size: "" });
  useLayoutEffect(() => {
    const root = rootRef.current;
    if (!root || still()) return;
    const size = `${root.offsetWidth}x${innerHeight}`;
    const resized = last.current.size !== "" && last.current.size !== size;
    const places = new Map<string, Place>();
    let arrivals = 0;
    const dragged = last.current.places.get(released?.flight ?? "");
    if (dragged && released) {
      dragged.x += released.dx;
      dragged.y += released.dy;
    }
    released = undefined;
    for (const element of root.querySelectorAll<HTMLElement>("[data-flight]")) {
      const { flight = "", from } = element.dataset;
      const to = placeOf(element, root);
      places.set(flight, to);
      const before = last.current.places.get(flight);
      const start = before ?? anchor(root, from);
      if (!start || resized || Math.hypot(start.x - to.x, start.y - to.y) < 2) continue;
      const translate = [`${start.x - to.x}px ${start.y - to.y}px`, "0 0"];
      const delay = before ? 0 : STAGGER_MS * arrivals++;
      element.animate({ translate }, { ...FLIGHT, delay, fill: "backwards", composite: "add" });
      if (before) element.animate({ scale: [before.width / to.width, 1] }, FLIGHT);
    }
    last.current = { places, size };
  });
}

/** Shows a face-down card going from one anchor to another, where no view has it. */
export function flyUnseen(root: HTMLElement | null, from: string, to: string): void {
  if (!root || still()) return;
  const [start, end] = [anchor(root, from), anchor(root, to)];
  if (!start || !end) return;
  const ghost = root.appendChild(document.createElement("span"));
  ghost.className = "card card-back ghost";
  const at = ({ x, y }: Place) => `calc(${x}px - 50%) calc(${y}px - 50%)`;
  const frames = { translate: [at(start), at(end)], scale: [1, 0.4], opacity: [1, 1, 0] };
  const flight = ghost.animate(frames, { ...FLIGHT, duration: 520 });
  flight.onfinish = () => ghost.remove();
}
