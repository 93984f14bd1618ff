import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { findProgram } from "../src/server/executable";

const home = mkdtempSync(join(tmpdir(), "ghostline-"));
after(() => rmSync(home, { recursive: true }));

function install(name: string): string {
  const file = join(home, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, "", { mode: 0o755 });
  return file;
}

test("PATH comes first, then the usual install folders", async () => {
  const [onPath, local] = [install("bin/one"), install(".local/bin/one")];
  assert.equal(await findProgram("one", home, { PATH: dirname(onPath) }), onPath);
  assert.equal(await findProgram("one", home, {}), local);
  const fromPip = install("Library/Python/3.12/bin/two");
  assert.equal(await findProgram("two", home, {}), fromPip);
});

test("a path may start at the home folder", async () => {
  const file = install("tools/three");
  assert.equal(await findProgram("~/tools/three", home, {}), file);
  assert.equal(await findProgram("~/tools", home, {}), undefined);
});

test("nothing is found through the current folder", async (context) => {
  const previous = process.cwd();
  context.after(() => process.chdir(previous));
  process.chdir(dirname(install("project/four")));
  assert.equal(await findProgram("four", home, { PATH: "." }), undefined);
  assert.equal(await findProgram("./four", home, {}), undefined);
});
