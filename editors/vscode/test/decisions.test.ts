import assert from "node:assert/strict";
import { test } from "node:test";
import { Decisions } from "../src/review/decisions";

/** A replacement that grows, a deletion, and an insertion with no final newline. */
function threeHunks(): Decisions {
  return new Decisions({
    id: "r1",
    title: "Edit a.txt",
    uri: "file:///a.txt",
    before: "a\nb\fb\nc\nd\n",
    after: "A\nA\nb\fb\nd\ne",
    hunks: [
      { oldStart: 0, oldCount: 1, newStart: 0, newCount: 2 },
      { oldStart: 2, oldCount: 1, newStart: 3, newCount: 0 },
      { oldStart: 4, oldCount: 0, newStart: 4, newCount: 1 },
    ],
    applied: false,
  });
}

test("an undecided review shows the server's two texts", () => {
  const decisions = threeHunks();
  assert.equal(decisions.text("before"), decisions.review.before);
  assert.equal(decisions.text("after"), decisions.review.after);
});

test("decided hunks leave the diff, and the others keep their place", () => {
  const decisions = threeHunks();
  decisions.decide(0, false);
  decisions.decide(1, true);
  assert.equal(decisions.text("before"), "a\nb\fb\nd\n");
  assert.equal(decisions.text("after"), "a\nb\fb\nd\ne");
  assert.deepEqual(decisions.open, [{ index: 2, line: 3, count: 1 }]);
  assert.equal(decisions.current, 2);
});

test("accepting the rest keeps earlier rejections and their reasons", () => {
  const decisions = threeHunks();
  decisions.decide(1, false, "still used");
  decisions.decide(1, true);
  decisions.decideRest(true);
  assert.ok(decisions.complete);
  assert.deepEqual(decisions.answer(), { id: "r1", accepted: [0, 2], reasons: { 1: "still used" } });
});

test("a decision can be taken back", () => {
  const decisions = threeHunks();
  decisions.decide(0, false);
  decisions.takeBack();
  assert.equal(decisions.current, 0);
  assert.equal(decisions.text("after"), decisions.review.after);
});

test("stepping skips decided hunks and goes round the ends", () => {
  const decisions = threeHunks();
  decisions.decide(1, true);
  const visited = ([1, -1, -1] as const).map((direction) => {
    decisions.step(direction);
    return decisions.current;
  });
  assert.deepEqual(visited, [0, 2, 0]);
});

test("the cursor chooses the nearest hunk, a deletion included", () => {
  const decisions = threeHunks();
  const chosen = [1, 3, 4, 99].map((line) => {
    decisions.goNear(line);
    return decisions.current;
  });
  assert.deepEqual(chosen, [0, 1, 2, 2]);
});
