import { useLayoutEffect } from "preact/hooks";

/** Hears keys anywhere on the page, but for those that a field, a dialog or the browser wants. */
export function useKeys(onKey: (event: KeyboardEvent) => void): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent) => {
      const { target, altKey, ctrlKey, metaKey } = event;
      const taken = target instanceof Element && target.closest("input, select, dialog");
      if (!(taken || altKey || ctrlKey || metaKey)) onKey(event);
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [onKey]);
}

/** As a `ref`, takes the keyboard to a panel that has come up over the table. */
export function takeFocus(element: HTMLElement | null): void {
  element?.focus({ preventScroll: true });
}
