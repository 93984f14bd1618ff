// `python -m scripts.reference` writes this file from the server's types. See docs/protocol.md.

export type Messages = {
  "ghostline/transcript": Change;
  "ghostline/question": QuestionParams;
  "ghostline/review": ReviewParams;
  "ghostline/decided": DecidedParams;
  "ghostline/owner": OwnerParams;
  "ghostline/closed": ClosedParams;
  "ghostline/status": StatusParams;
  "ghostline/hunks": HunksParams;
  "ghostline/autosave": AutosaveParams;
  "ghostline/nextEdit": NextEditParams;
};

export type Commands = {
  "ghostline.act": { action: "explain" | "refactor" | "document" | "tests" | "fix" | "comment" | "say" | "send" | "chat" | "show" | "answer"; uri?: string | null; range?: Range | null; line?: number; message?: string; id?: string | null; wait?: boolean };
  "ghostline.allowed": { forget?: string | null };
  "ghostline.answer": { id?: string | null; option?: string | null; choice?: string | null; text?: string | null; accepted?: Array<number> | null; reasons?: Record<number, string> | null; rest?: boolean | null };
  "ghostline.approval": { approval?: "auto" | "write" | "all" | null };
  "ghostline.ask": { prompt: string; uri?: string | null; range?: Range | null; sessionId?: string | null; mode?: "agent" | "ask" | "plan" | "edit" | null; strategy?: "direct" | "planned" | "iterative" | "parallel" | "auto" | null; queue?: boolean | null; wait?: boolean | null; excerpt?: Excerpt | null; images?: Array<PastedImage> | null };
  "ghostline.cancel": { sessionId?: string | null };
  "ghostline.comment": { uri: string; line: number; text: string };
  "ghostline.compact": { sessionId?: string | null };
  "ghostline.complete": { text: string };
  "ghostline.completion.pause": { minutes?: number | null };
  "ghostline.context": { sessionId?: string | null };
  "ghostline.decide": { id?: string | null; verdict: "accept" | "reject" | "reopen"; hunk?: number | null; reason?: string | null; rest?: boolean | null };
  "ghostline.finish": { uri?: string | null; sessionId?: string | null; wait?: boolean | null };
  "ghostline.history": { sessionId?: string | null; limit?: number };
  "ghostline.hunks.keep": { uri?: string | null; ids?: Array<string> | null; line?: number | null };
  "ghostline.hunks.list": { uri?: string | null };
  "ghostline.hunks.next": { uri?: string | null; line?: number; backward?: boolean; show?: boolean };
  "ghostline.hunks.reject": { uri?: string | null; ids?: Array<string> | null; line?: number | null; reason?: string | null };
  "ghostline.hunks.undo": object;
  "ghostline.index": { wait?: boolean };
  "ghostline.map": { tokens?: number };
  "ghostline.memory.edit": { id?: number | null; text?: string | null; kind?: "fact" | "worked" | "failed" | null; tags?: Array<string> | null; importance?: number | null };
  "ghostline.memory.forget": { id: number };
  "ghostline.memory.list": object;
  "ghostline.model.list": object;
  "ghostline.model.set": { model: string; role?: "main" | "subagent" | "summary" | "audit" };
  "ghostline.nextEdit.dismiss": object;
  "ghostline.readable": { uri: string };
  "ghostline.redo": { sessionId?: string | null; runId?: string | null };
  "ghostline.review": { sessionId?: string | null; runId?: string | null; wait?: boolean };
  "ghostline.send": { prompt: string; uri?: string | null; range?: Range | null; sessionId?: string | null; mode?: "agent" | "ask" | "plan" | "edit" | null; strategy?: "direct" | "planned" | "iterative" | "parallel" | "auto" | null; queue?: boolean | null; wait?: boolean | null; excerpt?: Excerpt | null; images?: Array<PastedImage> | null };
  "ghostline.session.branches": { sessionId: string };
  "ghostline.session.delete": { sessionId: string };
  "ghostline.session.export": { sessionId: string; format?: "markdown" | "json" };
  "ghostline.session.fork": { sessionId: string; messageId: string };
  "ghostline.session.goto": { sessionId: string; messageId?: string | null; undo?: boolean };
  "ghostline.session.import": { text: string };
  "ghostline.session.list": { query?: string; moved?: boolean };
  "ghostline.session.new": { title?: string };
  "ghostline.session.rename": { sessionId: string; title: string };
  "ghostline.session.resume": { sessionId: string };
  "ghostline.session.show": { sessionId: string; all?: boolean };
  "ghostline.tool.approve": object;
  "ghostline.tool.list": object;
  "ghostline.tool.run": { name: string; arguments?: Record<string, unknown>; sessionId?: string | null; wait?: boolean };
  "ghostline.trust": object;
  "ghostline.undo": { sessionId?: string | null; runId?: string | null };
};

export type Completion = {
  label: string;
  insert: string;
  start: number;
  kind: "file" | "folder" | "symbol" | "keyword" | "command";
  detail: string;
};

export type Action = {
  kind: "review" | "undo" | "redo" | "continue" | "retry" | "stop" | "show" | "answer" | "setup";
  label: string;
  command: string;
  argument: Record<string, unknown>;
};

export type PromptItem = {
  kind: "prompt";
  id: string;
  parent: string | null;
  runId: string | null;
  actions: Array<Action>;
  text: string;
  mode: "agent" | "ask" | "plan" | "edit";
  line: string;
};

export type TextItem = {
  kind: "text";
  id: string;
  parent: string | null;
  runId: string | null;
  actions: Array<Action>;
  text: string;
  line: string;
};

export type ThinkingItem = {
  kind: "thinking";
  id: string;
  parent: string | null;
  runId: string | null;
  actions: Array<Action>;
  text: string;
  line: string;
};

export type CallItem = {
  kind: "call";
  id: string;
  parent: string | null;
  runId: string | null;
  actions: Array<Action>;
  callId: string;
  name: string;
  title: string;
  status: "running" | "ok" | "error" | "rejected" | "cancelled";
  summary: string;
  text: string;
  path: string | null;
  lineNumber: number | null;
  added: number;
  removed: number;
  diff: string;
  seconds: number;
  undone: boolean;
  line: string;
};

export type QuestionItem = {
  kind: "question";
  id: string;
  parent: string | null;
  runId: string | null;
  actions: Array<Action>;
  questionId: string;
  title: string;
  owner: string;
  detail: string;
  diff: string;
  callId: string | null;
  line: string;
};

export type NoticeItem = {
  kind: "notice";
  id: string;
  parent: string | null;
  runId: string | null;
  actions: Array<Action>;
  text: string;
  level: "info" | "warning" | "error";
  line: string;
};

export type Step = {
  id: string;
  title: string;
  status: "pending" | "in_progress" | "completed" | "failed" | "skipped";
};

export type StepsItem = {
  kind: "steps";
  id: string;
  parent: string | null;
  runId: string | null;
  actions: Array<Action>;
  steps: Array<Step>;
  line: string;
};

export type SummaryItem = {
  kind: "summary";
  id: string;
  parent: string | null;
  runId: string | null;
  actions: Array<Action>;
  status: "done" | "cancelled" | "failed" | "limit" | "interrupted";
  text: string;
  level: "info" | "warning" | "error";
  alert: string;
  changed: Array<string>;
  undone: boolean;
  line: string;
};

export type Item = PromptItem | TextItem | ThinkingItem | CallItem | QuestionItem | NoticeItem | StepsItem | SummaryItem;

export type Reset = {
  op: "reset";
  sessionId: string | null;
  items: Array<Item>;
};

export type Add = {
  op: "add";
  item: Item;
};

export type Append = {
  op: "append";
  id: string;
  text: string;
};

export type Replace = {
  op: "replace";
  item: Item;
};

export type Remove = {
  op: "remove";
  id: string;
};

export type State = {
  op: "state";
  title: string;
  usage: string;
  running: boolean;
};

export type Draft = {
  op: "draft";
  text: string;
};

export type Leave = {
  op: "leave";
};

export type Change = Reset | Add | Append | Replace | Remove | State | Draft | Leave;

export type Option = {
  id: string;
  kind: "allow" | "reject" | "session" | "always" | "commands" | "save" | "edit" | "keep" | "rest" | "all" | "none" | "each" | "pick";
  label: string;
  key: string;
};

export type QuestionParams = {
  options: Array<Option>;
  sessionId: string | null;
  runId: string | null;
  callId: string | null;
  owner: string;
  actions: Array<Action>;
  id: string;
  kind: "approval" | "pick" | "text";
  title: string;
  detail: string;
  choices: Array<string>;
  secret: boolean;
};

export type Hunk = {
  oldStart: number;
  oldCount: number;
  newStart: number;
  newCount: number;
  diff: string;
};

export type ReviewParams = {
  options: Array<Option>;
  sessionId: string | null;
  runId: string | null;
  callId: string | null;
  owner: string;
  actions: Array<Action>;
  id: string;
  title: string;
  uri: string;
  before: string;
  after: string;
  hunks: Array<Hunk>;
  diff: string;
  applied: boolean;
};

export type HunkState = {
  verdict: "open" | "accepted" | "rejected";
  reason: string;
  line: number;
};

export type DecidedParams = {
  id: string;
  hunks: Array<HunkState>;
  next: number;
  before: string;
  after: string;
};

export type OwnerParams = {
  id: string;
  owner: string;
  actions: Array<Action>;
};

export type ClosedParams = {
  id: string;
};

export type StatusParams = {
  text: string;
  model: string | null;
  mode: "agent" | "ask" | "plan" | "edit";
  approval: string;
  running: number;
  pending: number;
  hunks: number;
  completion: "off" | "on" | "paused" | "down";
  completionProblem: string;
  approvalText: string;
  jobs: number;
};

export type PendingHunk = {
  id: string;
  uri: string;
  start: number;
  count: number;
  removed: string;
  typed: Array<number>;
  kind: "text" | "deleted" | "binary" | "moved";
};

export type HunksParams = {
  uri: string;
  version: number | null;
  hunks: Array<PendingHunk>;
};

export type AutosaveParams = {
  enabled: boolean;
};

export type NextEditParams = {
  uri: string;
  version: number;
  start: number;
  count: number;
  lines: Array<string>;
};

export type Position = {
  line: number;
  character: number;
};

export type Range = {
  start: Position;
  end: Position;
};

export type Excerpt = {
  name: string;
  text: string;
};

export type PastedImage = {
  name: string;
  base64: string;
};
