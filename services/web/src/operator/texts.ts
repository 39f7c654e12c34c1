import { type Phrase, texts } from "../shell/language";

export const t = texts({
  operations: ["Operations", "營運"],
  span: ["Time shown", "顯示期間"],
  fiveMinutes: ["5 min", "5 分鐘"],
  hour: ["Hour", "1 小時"],
  day: ["Day", "1 天"],
  week: ["Week", "1 週"],
  notConfigured: [
    "Prometheus is not configured, so there are no charts or alerts. Give the gateway the setting prometheus_url.",
    "尚未設定 Prometheus，因此沒有圖表與警示。請為閘道設定 prometheus_url。",
  ],
  outOfDate: ["This is out of date. {cause}", "資料已過時。{cause}"],
  noValues: ["No values in this time.", "這段期間沒有資料。"],
  perSecond: ["{value}/s", "{value}/秒"],
  alerts: ["Alerts", "警示"],
  noAlerts: ["No alerts.", "沒有警示。"],
  critical: ["critical", "嚴重"],
  warning: ["warning", "警告"],
  pending: ["pending", "觀察中"],
  since: ["{name}, since {time}", "{name}，自 {time} 起"],
  tables: ["Live tables", "進行中的牌桌"],
  noTables: ["Nobody is at a table.", "目前沒有人入座。"],
  tableFacts: ["{id} · hand {hands} · shard {shard}", "{id} · 第 {hands} 局 · 分片 {shard}"],
  private: ["private", "私人"],
  damaged: ["damaged", "受損"],
  closed: ["closed", "已關閉"],
  firstPage: ["First page", "第一頁"],
  nextPage: ["Next page", "下一頁"],
  shards: ["Shard owners", "分片擁有者"],
  nobody: ["No process", "無程序"],
  shardCount: ["{count} of {all}", "{count} / {all}"],
});

/** By the chart's id. The gateway gives the English. */
export const CHINESE_TITLES: Record<string, Phrase[1]> = {
  players: "玩家",
  tables: "牌桌",
  traffic: "出牌與呼叫",
  latency: "出牌回應時間",
  failures: "失敗",
  waiting: "等候入座時間",
  chips: "籌碼",
  lag: "尚未套用的事件",
  loop: "事件迴圈延遲，p99",
};
