// The engine of a saved page: it plays the runs that the file holds.

import { clamp } from "./dom.js";

/** @param {Display} display @param {Recording} recording @returns {Engine} */
export function recordedEngine(display, { outline, verdicts, findings, scenarios, start }) {
  let film = [...findings, ...scenarios, start].find(Boolean);
  let at = 0;

  /** @param {(at: number) => number} where */
  async function go(where) {
    if (!film)
      return display.problem({
        title: "There is no run to show",
        text: verdicts.exhibits.map(({ heading }) => heading).join("\n"),
      });
    const { entries, skipped, loop, scenes, label } = film;
    at = clamp(where(at), 0, entries.length - 1);
    display.view({
      outline,
      entries,
      skipped,
      at,
      loop: loop === null ? null : Math.max(0, loop - skipped),
      scene: scenes[at],
      label,
    });
  }

  queueMicrotask(() => go(() => Infinity).then(() => display.verdicts(verdicts)));
  return {
    go,
    async show(what) {
      const wanted = "finding" in what ? findings[what.finding] : scenarios[what.scenario];
      if (!wanted) return display.notice("That scenario has no initial world.");
      film = wanted;
      await go(() => 0);
    },
    script: async () => film?.script ?? null,
  };
}
