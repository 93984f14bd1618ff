import assert from "node:assert/strict";
import { test } from "node:test";
import { parsePlace, renderMarkdown } from "../webview/markdown";

test("a model's HTML stays text", () => {
  assert.equal(renderMarkdown("<b onclick=x>hi</b>"), "<p>&lt;b onclick=x&gt;hi&lt;/b&gt;</p>\n");
  for (const language of ["html", "unknown", '"><script>']) {
    assert.doesNotMatch(renderMarkdown(`\`\`\`${language}\n<script>x</script>\n\`\`\``), /<script/);
  }
});

test("an image becomes a link that shows where it leads", () => {
  const address = "https://example.com/a.png";
  assert.equal(renderMarkdown(`![a](${address})`), `<p>!<a href="${address}" title="${address}">a</a></p>\n`);
});

test("only web addresses are followed", () => {
  for (const address of [
    "command:ghostline.ui.acceptAll",
    "javascript:x",
    "vscode://x",
    "data:,x",
    "//x/y",
  ]) {
    assert.doesNotMatch(renderMarkdown(`[a](${address}) <${address}>`), /href/);
  }
});

test("file names are not taken for web sites", () => {
  assert.equal(renderMarkdown("setup.py"), "<p>setup.py</p>\n");
  assert.equal(renderMarkdown("[a](café.py:3)"), '<p><a data-place="café.py:3">a</a></p>\n');
  assert.equal(renderMarkdown("[a](cart.py:3-9)"), '<p><a data-place="cart.py:3-9">a</a></p>\n');
});

test("a place is a path and perhaps a line", () => {
  assert.deepEqual(parsePlace("src/my cart.py"), { path: "src/my cart.py", line: undefined });
  for (const text of ["a.py:12", "a.py:12:4", "a.py:12-20", "a.py#L12-L20"]) {
    assert.deepEqual(parsePlace(text), { path: "a.py", line: 12 });
  }
  assert.equal(parsePlace("total"), undefined);
});
