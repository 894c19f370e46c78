// Messages in flight, the wires that they travel, and links that are cut.

import { abridged, clipped, fill, html, isStill, span, svg } from "./dom.js";
import { along, around, arrowhead, centre, isFree, pathThrough, route, spot } from "./geometry.js";
import { isPossible } from "./menu.js";

/** @typedef {{ element: HTMLElement, flight: Flight, box: Box, label: string }} Chip */
/** @typedef {{ cards: Box[], titles: Box[], room: Box }} Ground */

const LETTER_WIDTH = 6.7;
const CHIP_HEIGHT = 22;
/** With more in flight, chips show only their messages' names. */
const CROWD = 16;
/** With more still, they are dots. */
const THRONG = 80;
const TRAVEL = 380;

/** @param {Flight} flight */
const badge = ({ copies, ahead }) => (copies > 1 ? `×${copies}` : ahead ? `#${ahead + 1}` : "");

/** @param {string} label @param {Flight} flight */
function chipSize(label, flight) {
  const letters = [...label].length + (badge(flight) ? badge(flight).length + 0.7 : 0);
  return {
    width: Math.max(CHIP_HEIGHT, Math.ceil(letters * LETTER_WIDTH) + (label ? 20 : 8)),
    height: CHIP_HEIGHT,
  };
}

/** @param {Point} point @param {Box} box @param {number} scale @param {number} opacity */
function frame(point, box, scale = 1, opacity = 1) {
  const home = centre(box);
  return {
    transform: `translate(${point.x - home.x}px, ${point.y - home.y}px) scale(${scale})`,
    opacity,
  };
}

/** @param {HTMLElement} world @param {import("./card.js").Offer} offer */
export function createFlights(world, offer) {
  const [wires, layer] = [svg("svg", { class: "wires" }), html("div")];
  world.append(wires, layer);
  /** @type {Map<string, Chip>} */
  let chips = new Map();
  /** @type {Map<string, Point[]>} */
  let routes = new Map();
  /** @type {Ground} */
  let ground;

  /** @param {{ from: number, to: number }} ends */
  function way({ from, to }) {
    const { cards, titles, room } = ground;
    const points =
      routes.get(`${from} ${to}`) ?? route(cards[from], cards[to], [...cards, ...titles], room);
    routes.set(`${from} ${to}`, points);
    return points;
  }

  /** The wire's points before and after a chip. @param {Chip} chip */
  function halves({ flight, box }) {
    const [points, home] = [way(flight), centre(box)];
    const distances = points.map(({ x, y }) => Math.hypot(x - home.x, y - home.y));
    const nearest = distances.indexOf(Math.min(...distances));
    return [points.slice(0, nearest + 1), points.slice(nearest)];
  }

  /** The fullest label that has a free place near its wire. @param {Flight} flight @param {Flight[]} all @param {Box[]} taken */
  function place(flight, all, taken) {
    const fellows = all.filter(({ from, to }) => from === flight.from && to === flight.to);
    const share = 1 - (fellows.indexOf(flight) + 1) / (fellows.length + 1);
    const [full, short] = [abridged(flight.text, 25), clipped(flight.name, 14)];
    /** @type {[string, number][]} */
    const tries =
      all.length > THRONG
        ? [["", 9]]
        : all.length > CROWD
          ? [
              [short, 45],
              ["", 90],
            ]
          : [
              [full, 9],
              [short, 0],
              [full, 36],
              [short, 63],
              ["", 90],
            ];
    for (const [label, reach] of tries) {
      const box = spot(way(flight), share, chipSize(label, flight), taken, ground.room, reach);
      if (box) return { label, box };
    }
    return { label: "", box: around(along(way(flight), share), chipSize("", flight)) };
  }

  /** @param {Chip} chip @param {Instance[]} instances */
  function dress({ element, flight, box, label }, instances) {
    const waits = flight.menu
      ? !isPossible({
          ...flight.menu,
          choices: flight.menu.choices.filter((it) => it.kind === "on"),
        })
      : flight.ahead > 0;
    const title = `${flight.text} from ${instances[flight.from].name} to ${instances[flight.to].name}`;
    element.className = `chip tone-${flight.tone ?? "request"}${flight.cutOff ? " cut" : waits ? " waits" : ""}`;
    element.style.cssText = `left: ${box.x}px; top: ${box.y}px; width: ${box.width}px`;
    element.title = element.ariaLabel = title;
    element.onclick = () => flight.menu && offer(flight.menu, element, title);
    element.onpointerenter = element.onfocus = () => highlight(flight);
    element.onpointerleave = element.onblur = () => highlight(null);
    fill(element, label && span("label", label), badge(flight) && span("count", badge(flight)));
  }

  /** @param {Flight | null} flight */
  function highlight(flight) {
    for (const wire of wires.children) {
      wire.classList.toggle(
        "lit",
        wire.getAttribute("data-ends") === `${flight?.from} ${flight?.to}`,
      );
    }
  }

  /** Gives the marks that no chip should cover. @param {Scene} scene */
  function drawWires({ flights, cuts }) {
    const pairs = new Map(flights.map((flight) => [`${flight.from} ${flight.to}`, flight]));
    const isCut = (/** @type {number} */ a, /** @type {number} */ b) =>
      cuts.some(([from, to]) => from === a && to === b);
    const head = (/** @type {Point[]} */ points) =>
      svg("path", {
        class: "head",
        d: arrowhead(points[points.length - 2], points[points.length - 1]),
      });
    const crosses = cuts
      .filter(([from, to]) => from < to || !isCut(to, from))
      .map(([from, to]) => {
        const points = way({ from, to });
        const mark = along(points, 0.5);
        const drawn = svg(
          "g",
          { class: "wire severed" },
          svg("path", { d: pathThrough(points) }),
          !isCut(to, from) && head(points),
          svg("circle", { cx: mark.x, cy: mark.y, r: 8 }),
          svg("path", { class: "cross", d: `M${mark.x - 3} ${mark.y - 3}l6 6m0-6l-6 6` }),
        );
        return { drawn, box: around(mark, { width: 16, height: 16 }) };
      });
    wires.classList.toggle("crowded", pairs.size > CROWD);
    const live = [...pairs].map(([ends, flight]) =>
      svg(
        "g",
        {
          class: `wire tone-${flight.tone ?? "request"}${flight.cutOff ? " cut" : ""}`,
          "data-ends": ends,
        },
        svg("path", { d: pathThrough(way(flight)) }),
        head(way(flight)),
      ),
    );
    fill(
      wires,
      live,
      crosses.map(({ drawn }) => drawn),
    );
    const tips = [...pairs.values()].map((flight) =>
      around(along(way(flight), 1), { width: 8, height: 8 }),
    );
    return [...crosses.map(({ box }) => box), ...(pairs.size > CROWD ? [] : tips)];
  }

  /** Sends a copy of a chip on to its receiver, or lets it fade where it is. @param {Chip} chip @param {boolean} arrives */
  function depart(chip, arrives) {
    const ghost = html(
      "div",
      { class: `${chip.element.className} ghost`, style: chip.element.style.cssText, inert: true },
      span("label", chip.label),
    );
    const rest = [centre(chip.box), ...halves(chip)[1]];
    const frames = arrives
      ? [
          ...rest.map((point) => frame(point, chip.box)),
          frame(rest[rest.length - 1], chip.box, 0.4, 0),
        ]
      : [frame(rest[0], chip.box), frame({ x: rest[0].x, y: rest[0].y + 18 }, chip.box, 0.6, 0)];
    layer.append(ghost);
    const motion = ghost.animate(frames, { duration: TRAVEL * 0.8, easing: "ease-in" });
    motion.onfinish = motion.oncancel = () => ghost.remove();
  }

  /** @param {Chip} chip @param {number} delay */
  function setOut(chip, delay) {
    const points = [...halves(chip)[0], centre(chip.box)];
    const frames = points.map((point, at) => {
      const grown = Math.min(1, (3 * at) / (points.length - 1));
      return frame(point, chip.box, 0.5 + grown / 2, grown);
    });
    chip.element.animate(frames, {
      duration: TRAVEL,
      delay,
      easing: "ease-out",
      fill: "backwards",
    });
  }

  return {
    /** @param {View} view @param {Ground} given @param {boolean} stepped Whether it is one step on from the last view. */
    draw({ scene, outline, entries, at }, given, stepped) {
      const settled = JSON.stringify(given) === JSON.stringify(ground);
      if (!settled) [ground, routes] = [given, new Map()];
      const taken = [...ground.cards, ...ground.titles, ...drawWires(scene)];
      const old = chips;
      chips = new Map();

      /** @type {Map<string, Flight>} */
      const named = new Map();
      for (const flight of scene.flights) {
        let id = `${flight.from} ${flight.to} ${flight.text}`;
        while (named.has(id)) id += "'";
        named.set(id, flight);
      }
      // A chip stays where it is if it can, so that a step moves only what it touches.
      const sameCrowd = old.size > CROWD === named.size > CROWD;
      for (const [id, flight] of named) {
        const chip = settled && sameCrowd ? old.get(id) : undefined;
        const box = chip?.label && around(centre(chip.box), chipSize(chip.label, flight));
        if (!chip || !box || !isFree(box, taken, ground.room)) continue;
        chips.set(id, { ...chip, flight, box });
        taken.push(box);
      }
      for (const [id, flight] of named) {
        if (chips.has(id)) continue;
        const { label, box } = place(flight, scene.flights, taken);
        chips.set(id, {
          element: old.get(id)?.element ?? layer.appendChild(html("button")),
          flight,
          label,
          box,
        });
        taken.push(box);
      }

      const { step, seat, sender } = entries[at];
      const moves = stepped && !isStill();
      const handled =
        moves && step?.kind !== "duplicate"
          ? old.get(`${sender} ${seat} ${step?.message?.text}`)
          : undefined;
      if (handled) depart(handled, step?.kind === "on");
      for (const [id, chip] of old) if (!chips.has(id)) chip.element.remove();
      for (const [id, chip] of chips) {
        dress(chip, outline.instances);
        if (moves && !old.has(id)) setOut(chip, handled ? TRAVEL * 0.7 : 0);
      }
    },
  };
}
