import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { columnOf, pathOf, samples } from "./project.mjs";

/** Opens a spec in Neovim, with no server, and gives the lines that a Vim expression lists. */
function evaluate(text, command, expression) {
  const folder = mkdtempSync(join(tmpdir(), "feynman-"));
  try {
    writeFileSync(join(folder, "spec.fey"), text);
    const setUp = `let &runtimepath .= ',' . $PLUGIN | let g:feynman_path = 'no-server'`;
    const commands = [command, `call writefile(${expression}, 'out')`, "quit!"];
    execFileSync("nvim", ["--headless", "--clean", "-n", "--cmd", setUp, "spec.fey", ...commands.map((c) => `+${c}`)], {
      cwd: folder,
      env: { ...process.env, PLUGIN: pathOf("editors/neovim") },
      stdio: "ignore",
      timeout: 30_000,
    });
    return readFileSync(join(folder, "out"), "utf8").trimEnd().split("\n");
  } finally {
    rmSync(folder, { recursive: true });
  }
}

test("Neovim tells keywords from names", () => {
  const places = samples.map(([line, word], index) => [index + 1, columnOf(line, word) + 1]);
  const groups = evaluate(
    samples.map(([line]) => line).join("\n"),
    "syntax on",
    `map(${JSON.stringify(places)}, {_, at -> synIDattr(synID(at[0], at[1], 1), 'name')})`,
  );
  const kinds = { "": "name", feyField: "name", feyEmbedded: "name", feyString: "string", feyComment: "comment" };
  assert.deepEqual(samples.map(([line, word], index) => [line, word, kinds[groups[index]] ?? "keyword"]), samples);
});

test("Neovim indents by brackets", () => {
  const lines = ["actor A {", "  on M { // {", "    x = 1", "  }", "}"];
  assert.deepEqual(evaluate(lines.map((line) => line.trim()).join("\n"), "normal gg=G", "getline(1, '$')"), lines);
});
