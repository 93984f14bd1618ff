/** What the extension and its chat page say to each other. */

import type { AgentEvent, Answer, Completion, Question, Status } from "../protocol";

export interface ReviewCard {
  id: string;
  title: string;
  applied: boolean;
  undecided: number;
}

export interface PanelState {
  status: Status | undefined;
  problem: string | undefined;
  running: boolean;
  /** The file and lines that go with the next message. */
  context: string;
  questions: Question[];
  reviews: ReviewCard[];
}

export type ToPage =
  | { type: "events"; events: AgentEvent[] }
  | { type: "state"; state: PanelState }
  | { type: "completions"; text: string; items: Completion[] }
  | { type: "found"; paths: string[] }
  /** A message that the server did not take, to be put back in the input. */
  | { type: "unsent"; text: string }
  | { type: "focus"; on: "input" | "question" };

export type Action =
  | "stop"
  | "model"
  | "mode"
  | "approval"
  | "undo"
  | "reviewRun"
  | "restart"
  | "log"
  | "setKey"
  | "showPending"
  | "acceptAll"
  | "rejectAll";

export type FromPage =
  | { type: "ready" }
  | { type: "focused"; focused: boolean }
  | { type: "ask"; text: string; queue?: boolean }
  | { type: "complete"; text: string }
  | { type: "answer"; answer: Answer }
  /** One of the commands named `ghostline.ui.*`. */
  | { type: "action"; action: Action; id?: string }
  /** Which of these are files? */
  | { type: "find"; paths: string[] }
  | { type: "open"; path: string; line?: number };
