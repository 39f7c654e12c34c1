// Bundles the page into the gateway. With --check, only says whether that bundle is current.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const STATIC = "../cardhall/gateway/static";

const { outputFiles } = await build({
  entryPoints: { app: "src/main.tsx" },
  outdir: STATIC,
  bundle: true,
  minify: true,
  format: "esm",
  charset: "utf8",
  target: ["es2022", "chrome111", "firefox115", "safari16.4"],
  legalComments: "none",
  write: false,
});

/** The notices that the bundled libraries ask to be passed on. */
function licenses() {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  const notices = Object.keys(dependencies).map((name) => {
    const read = (file) => readFileSync(join("node_modules", name, file), "utf8");
    const { version, license } = JSON.parse(read("package.json"));
    const text = existsSync(join("node_modules", name, "LICENSE")) ? read("LICENSE") : "";
    return `${name} ${version} (${license})\n\n${text}`.trim();
  });
  return `${notices.join("\n\n----\n\n")}\n`;
}

const files = new Map([
  ...outputFiles.map((file) => [basename(file.path), file.text]),
  ...readdirSync("public").map((name) => [name, readFileSync(join("public", name), "utf8")]),
  ["licenses.txt", licenses()],
]);

mkdirSync(STATIC, { recursive: true });
const present = readdirSync(STATIC);
const stale = [...new Set([...files.keys(), ...present])].filter(
  (name) => !present.includes(name) || readFileSync(join(STATIC, name), "utf8") !== files.get(name),
);

if (!process.argv.includes("--check")) {
  for (const name of stale) {
    if (files.has(name)) writeFileSync(join(STATIC, name), files.get(name));
    else rmSync(join(STATIC, name));
  }
} else if (stale.length > 0) {
  console.error(`The bundle is out of date (${stale.join(", ")}). Run: npm run build`);
  process.exitCode = 1;
}
