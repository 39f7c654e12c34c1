// The page's witness, for whoever is signed in, and its latest reports.
import { HistoryService } from "@api/table/v1/history_pb";
import { PublicLogService } from "@api/table/v1/public_log_pb";
import { createClient } from "@connectrpc/connect";
import { computed, effect, signal } from "@preact/signals";
import { client } from "../api/gateway";
import { myId, transport } from "../api/session";
import { browserStore, type Report, Witness } from "../witness";

const REPORTS_MAX = 10;

const store = browserStore("cardhall.witness");
const server = {
  history: client(HistoryService),
  publicLog: createClient(PublicLogService, transport()),
};

/** Newest first. */
export const reports = signal<Report[]>([]);

function show(report: Report): void {
  const others = reports.peek().filter(({ handId }) => handId !== report.handId);
  reports.value = [report, ...others].filter(({ alarming }, at) => alarming || at < REPORTS_MAX);
}

export const witness = computed(() => new Witness(myId.value, store, server, show));

effect(() => {
  const current = witness.value;
  reports.value = [];
  current.start();
  return () => current.stop();
});

export function reportOf(handId: string | undefined): Report | undefined {
  return reports.value.find((report) => report.handId === handId);
}

export function acknowledge(report: Report): void {
  if (!report.alarming) return;
  show({ ...report, alarming: false });
  witness.peek().acknowledge(report.handId);
}
