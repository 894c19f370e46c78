// Puts the page together.

import { command, help } from "./commands.js";
import { div, fill, html, keepingFocus, part, prose } from "./dom.js";
import { createHeader } from "./header.js";
import { sign } from "./icons.js";
import { liveEngine } from "./live.js";
import { close, everyStep, items, open } from "./menu.js";
import { createProperties } from "./properties.js";
import { recordedEngine } from "./recorded.js";
import { createSequence } from "./sequence.js";
import { createSource } from "./source.js";
import { createStage } from "./stage.js";
import { createStory } from "./story.js";
import { createPlayer, createTransport } from "./transport.js";

/** @type {View | undefined} */
let view;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let fading;

/** @type {Display} */
const display = {
  view(next) {
    view = next;
    close();
    keepingFocus(() => panels.forEach((panel) => panel.draw(next)));
    document.body.dataset.at = String(next.at);
  },
  verdicts: (verdicts) => properties.drawVerdicts(verdicts),
  problem(problem) {
    const box = part("problem");
    box.hidden = !problem;
    if (!problem || box.dataset.text === problem.text) return;
    box.dataset.text = problem.text;
    const { title, text, reset } = problem;
    fill(
      box,
      div(
        "sheet",
        html("h2", {}, sign("bad"), title),
        html("pre", {}, text.trimEnd()),
        reset && html("button", { click: reset }, "Go back to the first settings"),
      ),
    );
  },
  notice(text) {
    const toast = fill(part("toast"), prose(text));
    toast.classList.add("shown");
    clearTimeout(fading);
    fading = setTimeout(() => toast.classList.remove("shown"), 4000);
  },
};

/** @type {Recording | null} */
const recording = JSON.parse(document.getElementById("recording")?.textContent ?? "null");
const engine = recording ? recordedEngine(display, recording) : liveEngine(display);
const { live } = engine;
const player = createPlayer(
  engine,
  () => view,
  () => {
    fill(playButton, sign(player.isPlaying() ? "pause" : "play")).ariaPressed = String(
      player.isPlaying(),
    );
  },
);

/**
 * Anything done by hand stops the playing.
 * @template {unknown[]} A
 * @param {(...given: A) => unknown} action
 */
const byHand =
  (action) =>
  (/** @type {A} */ ...given) => {
    player.pause();
    action(...given);
  };
const go = byHand((/** @type {number} */ at) => engine.go(() => at));
const take = byHand((/** @type {string} */ key) => live?.take(key));

/** Takes the only step there is, or else lists them. @type {import("./card.js").Offer} */
function offer(menu, anchor, title) {
  player.pause();
  const [first, second] = menu.choices;
  if (first?.key && !second && !menu.abridged) take(first.key);
  else open(anchor, title, ...items(menu, take));
}

/** @param {HTMLElement} button */
async function copy(button) {
  const script = await engine.script();
  if (!script) return display.notice("This run cannot be written as a scenario.");
  try {
    await navigator.clipboard.writeText(script);
    display.notice("Copied the run as a `scenario`. Paste it into the spec.");
  } catch {
    open(button, "Copy this into the spec", html("pre", {}, script));
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const playButton = command({
  key: " ",
  title: "Play or pause",
  icon: "play",
  run: () => (player.isPlaying() ? player.pause() : player.play(false)),
});
playButton.className = "primary round";
const timeButtons = [
  command({ key: "Home", title: "To the start", icon: "first", run: () => go(0) }),
  command({
    key: "ArrowLeft",
    title: "One step back",
    icon: "back",
    run: byHand(() => engine.go((at) => at - 1)),
  }),
  playButton,
  command({
    key: "ArrowRight",
    title: "One step on",
    icon: "forward",
    run: byHand(() => engine.go((at) => at + 1)),
  }),
  command({ key: "End", title: "To the end", icon: "last", run: () => go(Infinity) }),
];
const stepButtons = live
  ? [
      command({
        key: "n",
        title: "List every possible step",
        icon: "list",
        label: "Steps",
        run: byHand((button) => view && open(button, "Possible steps", ...everyStep(view, take))),
      }),
      command({
        key: "r",
        title: "Take a random step",
        icon: "random",
        label: "Random",
        run: byHand(() => live.wish("random")),
      }),
      command({
        key: "s",
        title: "Take fair steps until none is possible",
        icon: "settle",
        label: "Settle",
        run: byHand(() => live.wish("settle")),
      }),
    ]
  : [];
if (live) {
  command({ key: "c", title: "Check the whole spec", run: () => live.wish("check") });
  command({ key: "C", title: "Check from here", run: () => live.wish("checkFromHere") });
  command({ key: "x", title: "Cancel the check", run: live.cancel });
}
command({ key: "+", title: "Zoom in", run: () => stage.camera.zoom(1.25) });
command({ key: "-", title: "Zoom out", run: () => stage.camera.zoom(0.8) });
const stageButtons = [
  command({
    key: "0",
    title: "Fit the picture to the stage",
    icon: "fit",
    run: () => stage.camera.reset(),
  }),
  command({
    key: "v",
    title: "Show variables",
    icon: "variables",
    run: (button) => (button.ariaPressed = String(stage.toggleVariables())),
  }),
  command({
    key: "f",
    title: "Enlarge the stage",
    icon: "enlarge",
    run: (button) => (button.ariaPressed = String(document.body.classList.toggle("enlarged"))),
  }),
];
const pageButtons = [
  command({
    key: "y",
    title: "Copy the run as a scenario",
    icon: "copy",
    label: "Copy as scenario",
    run: copy,
  }),
  command({ key: "t", title: "Light or dark", icon: "theme", run: switchTheme }),
  command({
    key: "?",
    title: "Show the keys",
    icon: "help",
    run: (button) => open(button, "Keys", help()),
  }),
];

/** @type {ReturnType<typeof createStage>} */
const stage = createStage(offer, stageButtons);
const properties = createProperties(
  engine,
  byHand((what) => engine.show(what).then(() => player.play(true))),
);
const panels = [
  createHeader(engine, pageButtons),
  createTransport(timeButtons, stepButtons, go),
  stage,
  properties,
  createSequence(go),
  createStory(engine, go),
  createSource(),
];
