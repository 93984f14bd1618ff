/** The current session's events, kept to draw the chat again whenever VS Code remakes its page. */

import type { AgentEvent } from "../protocol";

/** The end of a command's output that the chat keeps, in characters. */
export const OUTPUT_LIMIT = 50_000;

export class History {
  sessionId: string | null = null;
  events: AgentEvent[] = [];
  /** A run has begun in this session and not ended. */
  running = false;

  /** Returns whether the event belongs in the chat. */
  add(event: AgentEvent): boolean {
    if (event.type === "session") {
      this.sessionId = event.sessionId;
      this.events = [];
      this.running = false;
    }
    if (event.sessionId !== null && event.sessionId !== this.sessionId) return false;
    if (event.parent === null && (event.type === "prompt" || event.type === "done")) {
      this.running = event.type === "prompt";
    }
    const whole = joined(this.events.at(-1), event);
    if (whole) this.events.pop();
    this.events.push(whole ?? event);
    return true;
  }
}

/** Two pieces of one stream as one event. */
function joined(last: AgentEvent | undefined, next: AgentEvent): AgentEvent | undefined {
  if (last?.parent !== next.parent) return undefined;
  if ((next.type === "text" || next.type === "thinking") && last.type === next.type) {
    return { ...next, text: last.text + next.text };
  }
  if (next.type === "tool_output" && last.type === next.type && last.callId === next.callId) {
    return { ...next, text: (last.text + next.text).slice(-OUTPUT_LIMIT) };
  }
  return undefined;
}
