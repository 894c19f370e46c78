// Commands: each has a button, a key, or both, and a line in the help.

import { div, html, span } from "./dom.js";
import { sign } from "./icons.js";
import { isOpen } from "./menu.js";

/** @typedef {{ key: string, title: string, run: (button: HTMLElement) => unknown }} Command */

/** @type {Record<string, string>} */
const CAPS = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", C: "Shift+C" };

/** @type {Map<string, Command & { button: HTMLElement }>} */
const commands = new Map();

/** @param {string} key */
const cap = (key) => CAPS[key] ?? (key.length === 1 ? key.toUpperCase() : key);

/** Registers a command, and gives its button. @param {Command & { icon?: string, label?: string }} given */
export function command({ key, title, run, icon, label }) {
  const attributes = {
    class: label ? "labelled" : "quiet",
    title: `${title} (${cap(key)})`,
    "aria-label": label ?? title,
  };
  /** @type {HTMLElement} */
  const button = html(
    "button",
    { ...attributes, click: () => run(button) },
    icon && sign(icon),
    label && span("label", label),
  );
  commands.set(key, { key, title, run, button });
  return button;
}

export function help() {
  const lines = [...commands.values()].map(({ key, title }) => [cap(key), title]);
  lines.push(["Tab", "Reach any message, or step on a card"]);
  return div(
    "keys",
    lines.flatMap(([key, title]) => [html("kbd", {}, key), span("", title)]),
  );
}

// A button that was clicked gives up the focus, so that Space plays and does not press it again.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 0 && document.activeElement instanceof HTMLButtonElement)
      document.activeElement.blur();
  },
  { capture: true },
);

addEventListener("keydown", (event) => {
  const found = commands.get(event.key);
  const target = event.target instanceof Element ? event.target : document.body;
  const isTyping = target.matches("select, textarea, input:not([type=range])");
  const pressesButton = event.key === " " && target.matches("button");
  if (
    !found ||
    isTyping ||
    pressesButton ||
    isOpen() ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey
  )
    return;
  event.preventDefault();
  found.run(found.button);
});
