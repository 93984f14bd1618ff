/** The server's messages beyond LSP, as far as this client reads them. See docs/protocol.md. */

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  cost: number | null;
}

export interface Step {
  title: string;
  status: "pending" | "in_progress" | "completed" | "failed" | "skipped";
}

export interface ToolResult {
  type: "tool_result";
  callId: string;
  title: string;
  status: "ok" | "error" | "rejected" | "cancelled";
  summary: string;
  path: string | null;
  lineNumber: number | null;
  added: number;
  removed: number;
  diff: string;
}

export interface Done {
  type: "done";
  status: "done" | "cancelled" | "failed" | "limit";
  text: string;
  changed: string[];
  unsaved: string[];
}

export type Level = "info" | "warning" | "error";

/** A newer server sends other types too. Their `line` is what to draw. */
export type AgentEvent = { sessionId: string | null; parent: string | null; line: string } & (
  | { type: "session"; title: string }
  | { type: "prompt"; text: string; mode: string }
  | { type: "text" | "thinking" | "activity"; text: string }
  | { type: "retry" }
  | { type: "tool_call"; callId: string; title: string }
  | { type: "tool_output"; callId: string; text: string }
  | ToolResult
  | { type: "usage"; session: Usage }
  | { type: "steps"; steps: Step[] }
  | { type: "notice"; text: string; level: Level }
  | Done
);

export interface Question {
  id: string;
  kind: "approval" | "pick" | "text";
  title: string;
  detail: string;
  choices: string[];
}

/** Whole lines that change, counted from 0. */
export interface Hunk {
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
}

export interface Review {
  id: string;
  title: string;
  uri: string;
  before: string;
  after: string;
  hunks: Hunk[];
  applied: boolean;
}

/** With only `id`, the question or review is dismissed. */
export interface Answer {
  id: string;
  choice?: string;
  text?: string;
  accepted?: number[];
  reasons?: Record<number, string>;
  rest?: boolean;
}

export interface Status {
  text: string;
  model: string | null;
  mode: string;
  approval: string;
  running: number;
  pending: number;
}

/** `start` counts code points of the text that was completed. */
export interface Completion {
  label: string;
  insert: string;
  start: number;
  detail: string | null;
}
