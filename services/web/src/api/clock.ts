let aheadMs = 0;

/** Deadlines are by the server's clock, which the device's may be far from. */
export function setServerTime(ms: bigint): void {
  if (ms > 0n) aheadMs = Number(ms) - Date.now();
}

export function serverNow(): number {
  return Date.now() + aheadMs;
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
