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
  server: ["The server", "伺服器"],
  serverPassed: [
    "It checked the record’s hash chain and signatures, made the shuffle again, and decided all {events} events again by the rules. Key: {key}",
    "已檢查紀錄的雜湊鏈與簽章、重做洗牌，並依規則重新判定全部 {events} 個事件。金鑰：{key}",
  ],
  serverFailed: ["It found a fault: {failure}", "發現問題：{failure}"],
  leftOut: ["No share in the shuffle: {names}.", "未參與洗牌：{names}。"],
  browser: ["This browser", "這個瀏覽器"],
  kept: [
    "The revealed seed matches the commitment that it saw before the deal, and the record lists your own secret among those in the shuffle.",
    "公開的種子與發牌前看到的承諾相符，紀錄中的洗牌亂數也包含你的那一份。",
  ],
  late: [
    "The revealed seed matches the commitment that it saw before the deal. Your own secret is not in the shuffle: it came late, or the table left it out.",
    "公開的種子與發牌前看到的承諾相符，但你的亂數未納入洗牌：可能太晚送達，或遭牌桌略過。",
  ],
  broken: [
    "The record does not match what it saw before the deal.",
    "紀錄與發牌前看到的內容不符。",
  ],
  unseen: [
    "It did not take part in this deal, so it has checked nothing.",
    "未參與這次發牌，因此沒有進行任何檢查。",
  ],
  noSeed: [
    "This viewpoint does not show the seed, so it has checked nothing.",
    "這個視角看不到種子，因此沒有進行任何檢查。",
  ],
  you: ["You", "你自己"],
  yourself: [
    "To check the whole hand without relying on the server’s word, download the record and run:",
    "若不想只聽伺服器的說法，可下載紀錄後執行：",
  ],
});
