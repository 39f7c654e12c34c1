import { create, type DescMessage, type MessageInitShape } from "@bufbuild/protobuf";
import { anyPack, anyUnpack } from "@bufbuild/protobuf/wkt";
import { useMemo, useRef, useState } from "preact/hooks";
import { type Scene, unpackAll } from "./scene";

interface Schemas<View, Event, Command> {
  view: View;
  event: Event;
  command: Command;
}

/** A scene in the game's own messages. */
export function useGame<V extends DescMessage, E extends DescMessage, C extends DescMessage>(
  scene: Scene,
  schemas: Schemas<V, E, C>,
) {
  const { hand, controls } = scene;
  const [busy, setBusy] = useState(false);
  const moving = useRef<string | undefined>(undefined);
  const pack = (command: MessageInitShape<C>) =>
    anyPack(schemas.command, create(schemas.command, command));

  /** One at a time for each prompt, so that a double click is one move. */
  const alone = (how: "move" | "spendItem") => async (command: MessageInitShape<C>) => {
    if (!controls || moving.current === controls.promptId) return false;
    moving.current = controls.promptId;
    setBusy(true);
    const done = await controls[how](pack(command));
    if (moving.current === controls.promptId) moving.current = undefined;
    setBusy(moving.current !== undefined);
    return done;
  };

  return {
    view: useMemo(
      () => (hand.game && anyUnpack(hand.game, schemas.view)) ?? create(schemas.view),
      [hand.game, schemas],
    ),
    events: useMemo(() => unpackAll(scene.events, schemas.event), [scene.events, schemas]),
    story: useMemo(() => unpackAll(scene.story, schemas.event), [scene.story, schemas]),
    legal: unpackAll(controls?.legalMoves, schemas.command),
    busy,
    move: alone("move"),
    spendItem: alone("spendItem"),
    /** For moves that answer no prompt, which may queue up behind one another. */
    queue: async (command: MessageInitShape<C>) => (await controls?.move(pack(command))) ?? false,
  };
}
