// Runs the explorer and a headless Chromium, for the tests, the pictures and the benchmark.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const binary =
  process.env.FEYNMAN ??
  join(process.env.CARGO_TARGET_DIR ?? join(root, "target"), "debug/feynman");

export function launch() {
  const executablePath = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("there is no `chromium` on PATH");
  return chromium.launch({ executablePath });
}

/** Starts `feynman explore` on a free port. @param {string} spec @param {string[]} flags */
export async function serve(spec, flags = ["--port", "0"]) {
  const child = spawn(binary, ["explore", spec, "--no-open", ...flags], {
    cwd: root,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let complaints = "";
  child.stderr.on("data", (text) => (complaints += text));
  const ended = once(child, "close");
  for await (const line of createInterface(child.stdout)) {
    return { address: line.slice(line.lastIndexOf("http://")), stop: () => child.kill() && ended };
  }
  await ended;
  throw new Error(complaints);
}

/** Waits until the page shows the world after so many steps. @param {import("playwright-core").Page} page @param {number} steps */
export const reaches = (page, steps) => page.waitForSelector(`body[data-at="${steps}"]`);

/** Plays the scenario or finding that has these words, and jumps to its end. @param {import("playwright-core").Page} page @param {string} words */
export async function showEnd(page, words) {
  await page.locator("button.line", { hasText: words }).first().click();
  await page.waitForSelector("#transport .sign-pause");
  await page.keyboard.press("End");
  await reaches(page, (await page.locator("#story li").count()) - 1);
}
