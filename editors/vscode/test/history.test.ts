import assert from "node:assert/strict";
import { test } from "node:test";
import { History, OUTPUT_LIMIT } from "../src/chat/history";
import type { AgentEvent } from "../src/protocol";

function after(...events: object[]): History {
  const history = new History();
  for (const event of [{ type: "session" }, ...events]) {
    history.add({ sessionId: "s1", parent: null, line: "", ...event } as AgentEvent);
  }
  return history;
}

function texts(history: History): string[] {
  return history.events.flatMap((event) => ("text" in event ? [event.text] : []));
}

test("pieces of one stream are joined, and a sub-agent's are kept apart", () => {
  const history = after(
    { type: "text", text: "a" },
    { type: "text", text: "b" },
    { type: "text", text: "c", parent: "call1" },
    { type: "thinking", text: "d", parent: "call1" },
  );
  assert.deepEqual(texts(history), ["ab", "c", "d"]);
});

test("only the end of a long output is kept", () => {
  const output = { type: "tool_output", callId: "call1" };
  const history = after({ ...output, text: "a".repeat(OUTPUT_LIMIT) }, { ...output, text: "end" });
  assert.deepEqual(texts(history), [`${"a".repeat(OUTPUT_LIMIT - 3)}end`]);
});

test("other sessions' events are left out", () => {
  const history = after(
    { type: "notice", text: "theirs", sessionId: "s2" },
    { type: "notice", text: "everyone's", sessionId: null },
  );
  assert.deepEqual(texts(history), ["everyone's"]);
});

test("a run lasts until its own end, not a sub-agent's", () => {
  assert.ok(after({ type: "prompt" }, { type: "done", parent: "call1" }).running);
  assert.ok(!after({ type: "prompt" }, { type: "done" }).running);
  assert.ok(!after({ type: "prompt" }, { type: "session", sessionId: null }).running);
});
