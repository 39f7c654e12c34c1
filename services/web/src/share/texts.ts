import { texts } from "../shell/language";

export const t = texts({
  share: ["Share", "分享"],
  shareTitle: ["Share this run", "分享這一局"],
  note: [
    "Anyone with the link sees your nickname, the score and the replay. They need no account.",
    "任何人只要有連結，不必登入就能看到你的暱稱、分數與重播。",
  ],
  link: ["Link", "連結"],
  copy: ["Copy link", "複製連結"],
  copied: ["Link copied.", "已複製連結。"],
  copyByHand: ["The link is selected. Copy it from there.", "已選取連結，請自行複製。"],
  send: ["Send…", "傳送…"],
  revoke: ["Revoke", "撤銷"],
  revoked: ["The link no longer opens.", "這個連結已失效。"],
  noLinks: ["You have shared no runs.", "你還沒有分享任何一局。"],
  points: ["{score} points", "{score} 分"],
  scored: ["scored", "得到"],
  assisted: ["used items", "使用道具"],
  watch: ["Watch the replay", "觀看重播"],
  play: ["Play a run yourself", "自己玩一局"],
  back: ["Back", "返回"],
  gone: ["This link has been revoked, or is not complete.", "這個連結已撤銷或不完整。"],
  home: ["Go to Cardhall", "前往 Cardhall"],
});
