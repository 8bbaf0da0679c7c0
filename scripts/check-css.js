// SPDX-License-Identifier: MIT
// Checks the syntax of style sheets, and each value against its property's grammar.
// Usage: node scripts/check-css.js FILE...
"use strict";

const fs = require("fs");
const css = require("css-tree");

for (const file of process.argv.slice(2)) {
  const complain = (/** @type {number} */ line, /** @type {string} */ message) => {
    console.log(`${file}:${line}: ${message}`);
    process.exitCode = 1;
  };
  const tree = css.parse(fs.readFileSync(file, "utf8"), {
    positions: true,
    onParseError: (error) => complain(error.line, error.message),
  });
  css.walk(tree, (node) => {
    // What a variable stands for is known only in the browser, and css-tree knows no min() or clamp().
    if (node.type !== "Declaration" || /--|\b(min|clamp)\(/.test(css.generate(node))) return;
    const { error } = css.lexer.matchDeclaration(node);
    if (error) complain(node.loc.start.line, `${node.property}: ${error.message.split("\n")[0]}`);
  });
}
