import { effect, signal } from "@preact/signals";
import { stored } from "./storage";

export type Language = "en" | "zh-Hant";
export type Phrase = readonly [english: string, chinese: string];

const choice = stored<Language>("language");

export const language = signal<Language>(
  choice.read() ?? (navigator.language.startsWith("zh") ? "zh-Hant" : "en"),
);

effect(() => {
  document.documentElement.lang = language.value;
});

export function switchLanguage(): void {
  language.value = language.value === "en" ? "zh-Hant" : "en";
  choice.write(language.value);
}

type Values = Record<string, string | number | bigint>;

/** A phrase in the reader's language, with each `{name}` filled in. */
export function say(phrase: Phrase, values: Values = {}): string {
  return phrase[language.value === "en" ? 0 : 1].replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = values[name] ?? "";
    return typeof value === "string" ? value : number(value);
  });
}

/** Makes a feature's `t`, which the compiler holds to that feature's keys. */
export function texts<Key extends string>(phrases: Record<Key, Phrase>) {
  return (key: Key, values?: Values) => say(phrases[key], values);
}

export function number(value: number | bigint): string {
  return value.toLocaleString(language.value);
}

export function signed(value: number | bigint): string {
  return value < 0 ? `−${number(-value)}` : `${value > 0 ? "+" : ""}${number(value)}`;
}

export function dateTime(ms: bigint): string {
  const style = { dateStyle: "medium", timeStyle: "short" } as const;
  return new Date(Number(ms)).toLocaleString(language.value, style);
}
