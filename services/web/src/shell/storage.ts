/** A JSON value that outlives the page. Where storage is blocked or full, it is just not kept. */
export function stored<T>(name: string, scope: "device" | "tab" = "device") {
  const key = `cardhall.${name}`;
  const area = () => (scope === "tab" ? sessionStorage : localStorage);
  return {
    read(): T | undefined {
      try {
        return JSON.parse(area().getItem(key) ?? "null") ?? undefined;
      } catch {
        return undefined;
      }
    },
    write(value: T | undefined): void {
      try {
        if (value === undefined) area().removeItem(key);
        else area().setItem(key, JSON.stringify(value));
      } catch {
        // The page works without it.
      }
    },
  };
}
