import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { LanguageButton } from "../shell/LanguageButton";
import { say } from "../shell/language";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import type { GameUi } from "./scene";
import { t } from "./texts";

export function RulesButton({ game }: { game: GameUi }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class="button rules-button"
        aria-label={t("rules")}
        onClick={() => setOpen(true)}
      >
        <Icon name="book" />
        <span>{t("rules")}</span>
      </button>
      {open && (
        <Dialog title={say(game.title)} onClose={() => setOpen(false)}>
          <ol class="rules">
            {game.rules.map((rule) => (
              <li key={rule[0]}>{say(rule)}</li>
            ))}
          </ol>
        </Dialog>
      )}
    </>
  );
}

interface Props {
  game?: GameUi;
  subtitle?: ComponentChildren;
  /** The way out, at the top left. */
  exit?: ComponentChildren;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

/** The full-window frame around a table. */
export function Room({ game, subtitle, exit, tools, children }: Props) {
  return (
    <div class={`room room-${game?.name ?? "any"}`}>
      <header class="room-bar">
        {exit}
        <div class="room-title">
          <h1>{game ? say(game.title) : "Cardhall"}</h1>
          <small>{subtitle}</small>
        </div>
        {tools}
        {game && <RulesButton game={game} />}
        <LanguageButton />
      </header>
      {children}
    </div>
  );
}
