// How long one step takes in the explorer, early in a run and at step 500.
//
//   cargo build --release && FEYNMAN=target/release/feynman node bench/explorer-latency.mjs
//
// "answer" runs from the key press until the server's answer is read; "drawn" goes on until the
// page is updated and laid out.

import { launch, reaches, serve } from "../tests/browser/harness.mjs";

const SAMPLES = 40;
const SPECS = [
  ["lease-lock", "--set", "attempts=1000", "--set", "faults=0"],
  ["bench/raft.fey", "--set", "terms=1000", "--set", "entries=1000"],
];

/** Takes one random step, in the page. @returns {Promise<{ answer: number, drawn: number }>} */
function timeStep() {
  return new Promise((done) => {
    const { json } = Response.prototype;
    let answer = 0;
    Response.prototype.json = async function () {
      const body = await json.call(this);
      answer = performance.now() - pressed;
      return body;
    };
    const watcher = new MutationObserver(() => {
      watcher.disconnect();
      Response.prototype.json = json;
      document.body.getBoundingClientRect();
      const drawn = performance.now() - pressed;
      requestAnimationFrame(() => setTimeout(done, 30, { answer, drawn }));
    });
    watcher.observe(document.body, { attributeFilter: ["data-at"] });
    const pressed = performance.now();
    dispatchEvent(new KeyboardEvent("keydown", { key: "r" }));
  });
}

/** The keys of a random run. @param {string} address @param {number} steps */
async function randomRun(address, steps) {
  const question = {
    run: /** @type {string[]} */ ([]),
    at: 0,
    known: 1,
    edition: "",
    wish: "random",
  };
  while (question.at < steps) {
    const request = {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(question),
    };
    const { entries, edition, at, notice } = await (await fetch(`${address}ask`, request)).json();
    if (notice) throw new Error(notice);
    Object.assign(question, {
      run: [...question.run, entries.at(-1).key],
      at,
      known: at + 1,
      edition,
    });
  }
  return question.run;
}

/** @param {number[]} times */
function summary(times) {
  const at = (/** @type {number} */ share) =>
    times.toSorted((a, b) => a - b)[Math.floor(share * times.length)].toFixed(1);
  return `median ${at(0.5)} ms, 90% ${at(0.9)} ms`;
}

const browser = await launch();
for (const [spec, ...flags] of SPECS) {
  const server = await serve(spec, ["--port", "0", ...flags]);
  for (const steps of [0, 500]) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    await page.goto(`${server.address}#run=${(await randomRun(server.address, steps)).join(".")}`);
    await reaches(page, steps);
    const samples = [];
    while (samples.length < SAMPLES) samples.push(await page.evaluate(timeStep));
    console.log(
      `${spec} from step ${steps}: answer ${summary(samples.map((it) => it.answer))}; drawn ${summary(samples.map((it) => it.drawn))}`,
    );
    await page.close();
  }
  await server.stop();
}
await browser.close();
