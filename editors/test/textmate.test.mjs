import assert from "node:assert/strict";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { readFileSync } from "node:fs";
import { columnOf, examples, pathOf, read, reserved, samples } from "./project.mjs";

await oniguruma.loadWASM(readFileSync(pathOf("node_modules/vscode-oniguruma/release/onig.wasm")).buffer);
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(read("editors/vscode/syntaxes/fey.tmLanguage.json")),
}).loadGrammar("source.fey");

function kindOf({ scopes }) {
  const scope = scopes.at(-1);
  if (/^(keyword|storage|constant\.language|variable\.language)/.test(scope)) return "keyword";
  return scope.match(/^(string|comment|invalid)/)?.[0] ?? "name";
}

for (const [line, word, kind] of samples) {
  test(`\`${word}\` is a ${kind} in: ${line}`, () => {
    const { tokens } = grammar.tokenizeLine(line, textmate.INITIAL);
    assert.equal(kindOf(tokens.find((token) => token.endIndex > columnOf(line, word))), kind);
  });
}

for (const example of examples) {
  test(`${example} is coloured`, () => {
    let state = textmate.INITIAL;
    for (const line of read(example).split("\n")) {
      const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
      state = ruleStack;
      assert.equal(state.depth, 1, `something stays open after: ${line}`);
      for (const token of tokens) {
        const text = line.slice(token.startIndex, token.endIndex);
        assert.notEqual(kindOf(token), "invalid", line);
        if (token.scopes.length === 1) {
          assert.ok(!text.split(/\W/).some((word) => reserved.includes(word)), line);
        }
      }
      if (/^[a-z]/.test(line)) assert.equal(kindOf(tokens[0]), "keyword", line);
      if (/^\s*\/\//.test(line)) assert.equal(kindOf(tokens.at(-1)), "comment", line);
    }
  });
}
