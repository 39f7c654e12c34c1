import { texts } from "../shell/language";

export const t = texts({
  replay: ["Replay", "重播"],
  back: ["Back", "返回"],
  controls: ["Replay controls", "重播控制"],
  first: ["First step", "第一步"],
  previous: ["Previous step", "上一步"],
  next: ["Next step", "下一步"],
  last: ["Last step", "最後一步"],
  play: ["Play", "播放"],
  pause: ["Pause", "暫停"],
  step: ["Step", "步驟"],
  viewpoint: ["Viewpoint", "視角"],
  seatOf: ["As {name} saw it", "{name} 的視角"],
  allOpen: ["All cards open", "全部明牌"],
  spectator: ["As a spectator", "觀眾視角"],
  download: ["Download the record", "下載紀錄"],
  nothing: ["No step of this hand can be shown.", "這一局沒有可顯示的步驟。"],
  verified: ["Verified by the server", "伺服器驗證通過"],
  failed: ["Verification failed", "驗證未通過"],
  checks: ["Who checked this hand", "誰驗證了這一局"],
  server: ["What the server says", "伺服器的說法"],
  serverPassed: [
    "It checked the record’s hash chain and signatures, made the shuffle again, and decided all {events} events again by the rules. Key: {key}",
    "已檢查紀錄的雜湊鏈與簽章、重做洗牌，並依規則重新判定全部 {events} 個事件。金鑰：{key}",
  ],
  serverFailed: ["It found a fault: {failure}", "發現問題：{failure}"],
  leftOut: ["No share in the shuffle: {names}.", "未參與洗牌：{names}。"],
  noRecord: [
    "A shared link does not give the record, so this browser has checked nothing.",
    "分享連結不提供紀錄，因此瀏覽器沒有進行任何檢查。",
  ],
});
