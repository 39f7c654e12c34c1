// What both load scripts share.  node NAME-load.js PORT TABLES SECONDS
// Prints `measuring` when the clock starts, and the figures as one JSON line when it stops.

import { setTimeout as sleep } from "node:timers/promises";

// Long enough for V8 to compile the server's hot paths.
const WARM_UP_MS = 5000;

/** `openTable` seats two players, and returns the function that sets them playing flat out. */
export async function measure(openTable) {
  const [port, tables, seconds] = process.argv.slice(2).map(Number);
  let latenciesMs = [];
  const tally = {
    errors: 0,
    seen: 0,
    moved: (sentAt) => latenciesMs.push(performance.now() - sentAt),
  };
  const starts = [];
  while (starts.length < tables) starts.push(await openTable(`127.0.0.1:${port}`, tally));
  for (const start of starts) start();
  await sleep(WARM_UP_MS);

  console.log("measuring");
  [latenciesMs, tally.seen] = [[], 0];
  const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
  await sleep(1000 * seconds);
  const [elapsedMs, cpu] = [performance.now() - began, process.cpuUsage(cpuBefore)];

  const ordered = Float64Array.from(latenciesMs).sort();
  const percentile = (share) => ordered[Math.ceil(share * ordered.length) - 1];
  const figures = {
    moves: ordered.length,
    moves_seen_by_opponents: tally.seen,
    moves_per_s: (1000 * ordered.length) / elapsedMs,
    p50_ms: percentile(0.5),
    p99_ms: percentile(0.99),
    errors: tally.errors,
    load_generator: { cores: (cpu.user + cpu.system) / 1000 / elapsedMs },
  };
  process.stdout.write(`${JSON.stringify(figures)}\n`, () => process.exit());
}
