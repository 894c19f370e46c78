// What the explorer's server refuses.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { serve } from "./harness.mjs";

let server;
before(async () => (server = await serve("tests/browser/spinner.fey")));
after(() => server.stop());

async function send(path, headers = {}, body = undefined) {
  const { hostname, port } = new URL(server.address);
  const method = body === undefined ? "GET" : "POST";
  const sent = request({
    hostname,
    port,
    path,
    method,
    agent: false,
    headers: { "Content-Type": "application/json", ...headers },
  });
  const [response] = await once(sent.end(body), "response");
  return { status: response.statusCode, body: await text(response) };
}

const status = async (...given) => (await send(...given)).status;
const ask = async (question) => JSON.parse((await send("/ask", {}, JSON.stringify(question))).body);

test("it answers its own host names and origin alone", async () => {
  const { port, origin } = new URL(server.address);
  assert.equal(await status("/"), 200);
  assert.equal(await status("/", { Host: `localhost:${port}` }), 200);
  assert.equal(await status("/ask", { Origin: origin }, "{}"), 200);
  for (const headers of [
    { Host: `other.example:${port}` },
    { Host: "localhost" },
    { Origin: "http://other.example" },
    { Origin: "null" },
    { "Sec-Fetch-Site": "cross-site" },
    { "Sec-Fetch-Site": "same-site" },
  ]) {
    assert.deepEqual([await status("/", headers), await status("/ask", headers, "{}")], [403, 403]);
  }
  assert.equal(await status("/ask", { "Content-Type": "text/plain" }, "{}"), 415);
});

test("it serves no file", async () => {
  for (const path of ["/Cargo.toml", "/../Cargo.toml", "/tests/browser/spinner.fey", "/main.js"]) {
    assert.equal(await status(path), 404);
  }
});

test("it refuses oversized and malformed requests, and goes on", async () => {
  const large = JSON.stringify({ edition: "x".repeat(300_000) });
  assert.equal(await status("/ask", {}, large), 413);
  assert.equal(await status("/ask", { "Transfer-Encoding": "chunked" }, large), 413);
  assert.equal(await status("/ask", { "Content-Length": "1000000000000000" }, "{}"), 413);
  for (const body of ["", "{", '{"at": -1}', '{"wish": "fly"}'])
    assert.equal(await status("/ask", {}, body), 400);
  assert.match((await ask({ wish: { scenario: 7 } })).problem, /gone/);
  const odd = await ask({ start: 9, run: ["nonsense"], at: 99, known: 99, loop: 99 });
  assert.deepEqual([odd.start, odd.at, odd.loop, odd.entries.length], [0, 0, null, 1]);
});

test("a run has a greatest length", async () => {
  const lap = (await ask({ wish: "settle" })).entries.slice(1, 5).map(({ key }) => key);
  const question = { run: Array(2000).fill(lap).flat(), at: 8000 };
  // A slow machine runs out of time first, and gets further with each question.
  let answer;
  do answer = await ask(question);
  while (/too long/.test(answer.notice));
  assert.deepEqual([answer.at, answer.notice], [5000, "The explorer holds at most 5,000 steps."]);
});

test("a port in use gets a clear message", async () => {
  const { port } = new URL(server.address);
  await assert.rejects(
    serve("election", ["--port", port]),
    new RegExp(`port ${port} is already in use`),
  );
});
