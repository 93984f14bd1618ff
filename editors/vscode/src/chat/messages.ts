/** What the extension and its chat page say to each other. */

import type {
  Action,
  Change,
  Commands,
  Completion,
  PastedImage,
  QuestionParams,
  ReviewParams,
  StatusParams,
} from "../protocol";

export type Answer = Commands["ghostline.answer"] & { id: string };
export type ReviewCard = Pick<ReviewParams, "id" | "title" | "applied" | "owner" | "actions"> & {
  undecided: number;
};

export interface PendingFile {
  uri: string;
  name: string;
  summary: string;
}

export interface PanelState {
  status: StatusParams | undefined;
  problem: string | undefined;
  running: boolean;
  usage: string;
  /** The file and lines that go with the next message, unless the server withholds them. */
  context: { label: string; withheld: boolean } | undefined;
  questions: QuestionParams[];
  reviews: ReviewCard[];
  files: PendingFile[];
  /** The cards have just changed, and take no answer yet. */
  guarded: boolean;
}

export type ToPage =
  | { type: "transcript"; change: Change }
  | { type: "state"; state: PanelState }
  | { type: "completions"; text: string; items: Completion[] }
  | { type: "found"; paths: string[] }
  /** A message to be put back in the input, such as one that the server did not take. */
  | { type: "unsent"; text: string; images?: PastedImage[] }
  | { type: "focus"; on: "input" | "question" };

export type UiCommand =
  | "stop"
  | "stopJob"
  | "model"
  | "mode"
  | "approval"
  | "restart"
  | "log"
  | "setup"
  | "showPending"
  | "changedFiles"
  | "acceptFile"
  | "rejectFile"
  | "acceptAll"
  | "rejectAll";

export type FromPage =
  | { type: "ready" }
  | { type: "focused"; focused: boolean }
  /** The browser does not let a frame take the keyboard unasked. */
  | { type: "focusRefused" }
  | { type: "ask"; text: string; queue?: boolean; images?: PastedImage[] }
  | { type: "warn"; text: string }
  | { type: "complete"; text: string }
  | { type: "answer"; answer: Answer }
  /** One of the commands named `ghostline.ui.*`. */
  | { type: "command"; command: UiCommand; place?: string | { uri?: string } }
  | { type: "action"; action: Action }
  /** Which of these are files? */
  | { type: "find"; paths: string[] }
  | { type: "open"; path: string; line?: number };
