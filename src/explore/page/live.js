// The engine of a served page: it puts each question to the server, one at a time.

import { readAddress, writeAddress } from "./address.js";
import { clamp } from "./dom.js";

const PULSE = 250;
const GONE = {
  title: "The server does not answer",
  text: "Run `feynman explore` again, and this page picks up where it was.",
};

/** @param {string} path @param {object} body */
async function post(path, body = {}) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
  return response.ok ? response.json() : { problem: await response.text() };
}

/** @param {Display} display @returns {Engine} */
export function liveEngine(display) {
  /** Its run may be longer than the view's: steps that an edit ruled out come back if it is undone. */
  let position = readAddress();
  /** @type {View | undefined} */
  let view;
  let [edition, revision, verdicts] = ["", -1, "null"];
  /** Why the spec does not compile, and why its settings are refused. @type {(Problem | null)[]} */
  const problems = [null, null];
  let queue = Promise.resolve();
  /** The step that scrubbing has got to, until it is shown. @type {number | null} */
  let target = null;
  let [isTaking, isGone] = [false, false];

  const tellProblem = () => display.problem(isGone ? GONE : (problems[0] ?? problems[1]));

  /** @param {() => Promise<unknown>} job */
  function inTurn(job) {
    queue = queue.then(job).then(
      () => {},
      (error) => {
        if (!(error instanceof TypeError && /fetch|load failed/i.test(error.message)))
          return reportError(error);
        isGone = true;
        tellProblem();
      },
    );
    return queue;
  }

  /** @param {Partial<Position>} change @param {string | object} wish @param {boolean} isQuiet */
  async function ask(change, wish = "look", isQuiet = false) {
    const asked = { ...position, ...change };
    const entries = view && asked.start === position.start ? view.entries : [];
    const differs = entries.findIndex((entry, at) => at > 0 && entry.key !== asked.run[at - 1]);
    /** @type {Answer} */
    const answer = await post("ask", {
      ...asked,
      wish,
      edition,
      known: differs < 0 ? entries.length : differs,
    });
    const reset = () => inTurn(() => ask({ variant: null, set: {} }));
    problems[1] = answer.problem
      ? { title: "This cannot be shown", text: answer.problem, reset }
      : null;
    tellProblem();
    const outline = answer.outline ?? view?.outline;
    if (answer.problem || !outline) return null;

    const all = [...entries.slice(0, answer.known), ...answer.entries];
    const isLook = wish === "look" || !answer.entries.length;
    const run = isLook ? asked.run : all.slice(1).map(({ key }) => key);
    const loses = position.run.some((key, at) => key !== run[at]);
    const isSame = !loses && run.length === position.run.length && edition === answer.edition;
    const isCut = isLook && all.length <= run.length;
    position = {
      ...asked,
      start: answer.start,
      run,
      at: isCut ? asked.at : answer.at,
      loop: isCut ? asked.loop : answer.loop,
    };
    writeAddress(position, loses && !isQuiet);
    view = {
      outline,
      entries: all,
      skipped: 0,
      at: answer.at,
      loop: answer.loop,
      scene: answer.scene,
      label: answer.label ?? (isSame ? (view?.label ?? null) : null),
    };
    [edition, revision] = [answer.edition, answer.revision];
    display.view(view);
    if (answer.notice && !(isSame && wish === "look")) display.notice(answer.notice);
    return answer;
  }

  async function feel() {
    /** @type {Pulse} */
    const pulse = await post("pulse");
    problems[0] = pulse.problem
      ? { title: "The spec does not compile", text: pulse.problem }
      : null;
    if (isGone || pulse.revision !== revision) {
      [isGone, revision] = [false, pulse.revision];
      await ask({});
    }
    tellProblem();
    const isOurs = pulse.checked === edition || pulse.verdicts?.running;
    const latest = JSON.stringify(isOurs ? pulse.verdicts : null);
    if (latest !== verdicts) display.verdicts(JSON.parse((verdicts = latest)));
  }

  async function beat() {
    if (!document.hidden || !view) await inTurn(feel);
    setTimeout(beat, isGone ? 8 * PULSE : PULSE);
  }
  beat();
  addEventListener("hashchange", () => inTurn(() => ask(readAddress(), "look", true)));

  /** @param {() => Partial<Position>} change */
  const redesign = (change) => inTurn(() => ask(change()).then(feel));

  return {
    go(where) {
      if (!view) return queue;
      target = clamp(where(target ?? view.at), 0, view.entries.length - 1);
      return inTurn(async () => {
        const at = target;
        if (at !== null) await ask({ at }).finally(() => target === at && (target = null));
      });
    },
    show: (what) => inTurn(() => ask({}, what)),
    async script() {
      let script = null;
      await inTurn(async () => (script = (await ask({}, "script"))?.script ?? null));
      return script;
    },
    live: {
      async take(key) {
        if (isTaking || !view) return;
        isTaking = true;
        const [{ at }, { run }] = [view, position];
        await inTurn(() =>
          ask(
            run[at] === key
              ? { at: at + 1 }
              : { run: [...run.slice(0, at), key], at: at + 1, loop: null },
          ),
        );
        isTaking = false;
      },
      wish: (wish) =>
        inTurn(async () => {
          await ask({ at: view?.at ?? 0 }, wish);
          if (wish.startsWith("check")) await feel();
        }),
      cancel: () => inTurn(() => post("cancel")),
      change: (change) => redesign(() => change),
      set: (name, value) => redesign(() => ({ set: { ...position.set, [name]: value } })),
    },
  };
}
