// The stage: zones, cards and messages, under a strip of budgets and over a caption.

import { createCamera } from "./camera.js";
import { drawCard, variable } from "./card.js";
import { div, fill, html, isStill, part, span } from "./dom.js";
import { createFlights } from "./flights.js";
import { sign } from "./icons.js";
import { layOut } from "./layout.js";

/** With more instances, cards are smaller. */
const CROWD = 6;
const MOST_PIPS = 8;

/** @param {Box} box */
const placed = ({ x, y, width, height }) =>
  `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;

/** @param {Scene["budgets"][number]} budget */
function gauge({ name, left, whole }) {
  const count = Number(whole) <= MOST_PIPS ? Number(whole) : 0;
  const pips = Array.from({ length: count }, (_, at) =>
    span(at < Number(left) ? "pip" : "pip spent"),
  );
  return html(
    "span",
    { class: "gauge", title: `${left} of ${whole} left` },
    name,
    count > 0 && span("pips", pips),
    html("b", {}, `${left} left`),
  );
}

/** @param {View} view */
function drawCaption({ entries, at, skipped, scene, outline, loop }) {
  const { step, says, error } = entries[at];
  const broken = outline.properties.filter((_, at) => scene.truths[at].tone === "bad");
  const remark = error ?? says.join(" · ");
  const opening = outline.doc?.split("\n\n")[0];
  fill(
    part("caption"),
    span("number", step ? String(at + skipped) : sign("play")),
    div(
      "words",
      html(
        "p",
        {},
        step ? [html("b", {}, step.actor), ` ${step.text}`] : html("b", {}, "The start"),
      ),
      (remark || (!step && opening)) &&
        html("p", { class: "remark", title: remark || opening }, remark || opening),
    ),
    loop !== null && at > loop && span("tag loop", sign("loop"), "In the loop"),
    broken.length > 0 &&
      span(
        "tag bad",
        sign("bad"),
        span(
          "label",
          broken.length > 2
            ? `${broken.length} properties`
            : broken.map(({ name }) => name).join(", "),
        ),
      ),
    scene.standing && span(`tag ${scene.standing.tone}`, scene.standing.text),
  );
}

/** @param {import("./card.js").Offer} offer @param {HTMLElement[]} tools */
export function createStage(offer, tools) {
  const [zones, deck, gauges] = [div("zones"), div("cards"), div("gauges")];
  const world = div("world", zones);
  const flights = createFlights(world, offer);
  world.insertBefore(deck, world.lastChild);
  part("stage").append(world);
  fill(part("gauges"), gauges, div("tools", tools));
  const camera = createCamera(part("stage"), world);

  /** @type {View | undefined} */
  let shown;
  /** @type {HTMLElement[]} */
  let cards = [];
  /** Cards keep the room that they once needed, so that the picture holds still. @type {number[]} */
  let tallest = [];
  let showsVariables = false;
  /** @type {{ given: string, layout: import("./layout.js").Layout } | undefined} */
  let plan;

  /** @param {View} view @param {boolean} stepped */
  function arrange(view, stepped) {
    const sizes = cards.map((card, seat) => {
      tallest[seat] = Math.max(tallest[seat] ?? 0, card.offsetHeight);
      return { width: card.offsetWidth, height: tallest[seat] };
    });
    const given = JSON.stringify([sizes, camera.space()]);
    if (plan?.given !== given)
      plan = { given, layout: layOut(view.outline, sizes, camera.space()) };
    const { layout } = plan;
    const boxes = layout.cards.map((box, seat) => ({ ...box, height: cards[seat].offsetHeight }));
    const room = camera.fit(layout);
    boxes.forEach(({ x, y }, seat) => (cards[seat].style.translate = `${x}px ${y}px`));
    fill(
      zones,
      layout.zones.map(({ zone, ...box }) =>
        html(
          "div",
          { class: zone.plain ? "zone plain" : "zone", style: placed(box) },
          html("h2", { title: zone.doc }, zone.name),
        ),
      ),
    );
    const titles = layout.zones.map(({ zone, x, y }) => ({
      x: x + (zone.plain ? 0 : 18),
      y: y + (zone.plain ? 0 : 12),
      width: zone.name.length * 8.5,
      height: 16,
    }));
    flights.draw(view, { cards: boxes, titles, room }, stepped);
  }

  /** @param {View} view */
  function draw(view) {
    const { outline, scene, entries, at } = view;
    const stepped = shown?.outline === outline && shown.entries[shown.at] === entries[at - 1];
    if (shown?.outline !== outline) {
      cards = outline.instances.map(({ name }, seat) =>
        html("article", { class: "card", "data-seat": seat, "aria-label": name }),
      );
      [tallest, plan] = [[], undefined];
      fill(deck, cards).classList.toggle("crowded", cards.length > CROWD);
    }
    shown = view;
    const { seat: acting, step } = entries[at];
    cards.forEach((card, seat) => {
      drawCard(card, outline.instances[seat], scene.cards[seat], showsVariables, offer);
      card.classList.toggle("acting", seat === acting);
      card.classList.toggle("struck", seat === acting && step?.fault === true);
    });
    fill(
      gauges,
      scene.budgets.map(gauge),
      scene.shared.map(variable),
      scene.moreFlights > 0 && span("gauge", `${scene.moreFlights} more in flight`),
    );
    drawCaption(view);
    arrange(view, stepped);
    if (stepped && acting !== null && !isStill()) {
      const frames = step?.fault
        ? { rotate: ["0deg", "-1.5deg", "1.5deg", "0deg"] }
        : { scale: [1, 1.035, 1] };
      cards[acting].animate(frames, {
        duration: 280,
        delay: step?.kind === "on" ? 220 : 0,
        easing: "ease-out",
      });
    }
  }

  new ResizeObserver(() => shown && arrange(shown, false)).observe(part("stage"));
  return {
    draw,
    camera,
    toggleVariables() {
      [showsVariables, tallest] = [!showsVariables, []];
      if (shown) draw(shown);
      return showsVariables;
    },
  };
}
