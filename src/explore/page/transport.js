// Playing a run, and the bar that scrubs through it.

import { div, fill, html, part, span } from "./dom.js";
import { newlyBroken } from "./story.js";

const BEAT = 900;

/** @param {Engine} engine @param {() => View | undefined} current @param {() => void} changed */
export function createPlayer(engine, current, changed) {
  /** Tells each spell of playing from the last. @type {object | null} */
  let spell = null;

  /** Gives whether it moved. @param {boolean} invents Whether to take random steps past the end. */
  async function advance(invents) {
    const before = current();
    if (!before) return false;
    const { at, loop, entries } = before;
    if (at < entries.length - 1) await engine.go(() => at + 1);
    else if (loop !== null && loop < at) return engine.go(() => loop + 1).then(() => true);
    else if (invents) await engine.live?.wish("random");
    return current()?.at !== at;
  }

  function pause() {
    spell = null;
    changed();
  }

  /** @param {boolean} waits Whether to let the present step be seen first. */
  async function play(waits) {
    const view = current();
    if (!view) return;
    const mine = (spell = {});
    changed();
    const isOver = view.at === view.entries.length - 1 && (view.loop ?? view.at) === view.at;
    const invents = isOver && !view.label && engine.live !== undefined;
    if (isOver && !invents) await engine.go(() => 0);
    const beat = () => new Promise((resume) => setTimeout(resume, BEAT));
    if (waits || (isOver && !invents)) await beat();
    while (spell === mine && (await advance(invents))) await beat();
    if (spell === mine) pause();
  }

  return { play, pause, isPlaying: () => spell !== null };
}

/**
 * @param {HTMLElement[]} before @param {HTMLElement[]} after The buttons on each side.
 * @param {(at: number) => void} go
 */
export function createTransport(before, after, go) {
  /** @type {HTMLInputElement} */
  const slider = html("input", {
    type: "range",
    min: 0,
    "aria-label": "Step",
    input: () => go(slider.valueAsNumber),
  });
  const [marks, count] = [div("marks"), span("counter")];
  const track = div("track", marks, slider);
  fill(part("transport"), div("tools", before), track, count, div("tools", after));

  /** @param {View} view */
  function draw({ entries, at, loop, skipped }) {
    const last = entries.length - 1;
    const share = (/** @type {number} */ step) => `${(100 * step) / Math.max(1, last)}%`;
    slider.max = String(last);
    if (!slider.matches(":active")) slider.value = String(at);
    track.style.setProperty("--done", share(at));
    fill(count, html("b", {}, String(at + skipped)), ` / ${last + skipped}`);
    fill(
      marks,
      loop !== null &&
        loop < last &&
        html("span", { class: "looped", style: `left: ${share(loop)}` }),
      entries.map(({ step, error }, at) => {
        const isBad = error || newlyBroken(entries, at).length > 0;
        const look = isBad ? "bad" : step?.fault ? "waiting" : last <= 60 && "plain";
        return look && html("i", { class: look, style: `left: ${share(at)}` });
      }),
    );
  }

  return { draw };
}
