import { useState } from "preact/hooks";
import { itemName, Shop } from "../store/Shop";
import { balance, countOf, useBalance } from "../store/wallet";
import { Dialog } from "../ui/Dialog";
import { Icon } from "../ui/Icon";
import { t } from "./texts";

interface Props {
  /** How many more this run allows. */
  left: number;
  hammering: boolean;
  /** Each is absent while its item would do nothing. */
  onRedraw?: () => void;
  onHammer?: () => void;
}

/** The player's items. One that they have none of opens the store. */
export function Items({ left, hammering, onRedraw, onHammer }: Props) {
  const [shopping, setShopping] = useState(false);
  useBalance();
  const button = (item: "redraw" | "hammer", use: (() => void) | undefined) => {
    const count = countOf(balance.value, item);
    return (
      <button
        type="button"
        class="button item"
        aria-pressed={item === "hammer" ? hammering : undefined}
        disabled={left === 0 || !use}
        onClick={count > 0n ? use : () => setShopping(true)}
      >
        <Icon name={item} />
        {itemName(item)}
        <span class="tag tag-gold">{String(count)}</span>
      </button>
    );
  };
  return (
    <div class="trail-items">
      {button("redraw", onRedraw)}
      {button("hammer", onHammer)}
      <button
        type="button"
        class="button"
        aria-label={t("store")}
        onClick={() => setShopping(true)}
      >
        <Icon name="bag" />
        <span class="roomy">{t("store")}</span>
      </button>
      <small>{t("itemsLeft", { count: left })}</small>
      {shopping && (
        <Dialog title={t("store")} onClose={() => setShopping(false)}>
          <Shop />
        </Dialog>
      )}
    </div>
  );
}
