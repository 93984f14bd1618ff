/** One agent's events in order: the session's own, or a sub-agent's under its call. */

import type { AgentEvent, Done, Level, Step } from "../src/protocol";
import { button, element, icon } from "./dom";
import { act, host } from "./host";
import { linkToFile } from "./links";
import { Prose } from "./prose";

const STEP_ICONS = {
  pending: "circle-large",
  in_progress: "arrow-circle-right",
  completed: "pass-filled",
  failed: "error",
  skipped: "circle-slash",
};

export class Lane {
  private stream: { type: string; prose: Prose } | undefined;
  /** What the reply in progress has drawn, which a retry takes back. */
  private reply: HTMLElement[] = [];
  private steps: HTMLElement | undefined;
  private readonly undrawn = new Set<Prose>();

  constructor(private readonly root: HTMLElement) {}

  add(event: AgentEvent): void {
    switch (event.type) {
      case "text":
      case "thinking":
        this.write(event.type, event.text);
        break;
      case "retry":
        for (const block of this.reply) block.remove();
        this.endReply(notice("warning", event.line));
        break;
      case "prompt":
        // Steering may arrive in the middle of a reply, which goes on above it.
        this.root.append(prompt(event.text, event.mode));
        break;
      case "steps":
        this.steps?.remove();
        this.steps = stepList(event.steps);
        this.root.append(this.steps);
        break;
      case "notice":
        this.root.append(notice(event.level, event.text));
        break;
      case "done":
        this.steps = undefined;
        this.endReply(...(event.parent === null ? [ending(event, event.line)] : []));
        break;
      default:
        if (event.line) this.endReply(element("div", "line", event.line));
    }
  }

  endReply(...next: HTMLElement[]): void {
    this.stream = undefined;
    this.reply = [];
    this.root.append(...next);
  }

  /** Markdown is drawn once for each batch of events, not for each piece. */
  draw(): void {
    for (const prose of this.undrawn) prose.draw();
    this.undrawn.clear();
  }

  private write(type: "text" | "thinking", text: string): void {
    if (this.stream?.type !== type) {
      const prose = new Prose();
      const block = type === "text" ? prose.root : thinking(prose.root);
      this.stream = { type, prose };
      this.reply.push(block);
      this.root.append(block);
    }
    this.stream.prose.append(text);
    this.undrawn.add(this.stream.prose);
  }
}

function prompt(text: string, mode: string): HTMLElement {
  return element("div", "prompt", ...(mode === "agent" ? [] : [element("span", "tag", mode)]), text);
}

function thinking(body: HTMLElement): HTMLElement {
  const summary = element("summary", "", icon("lightbulb"), "Thinking", icon("chevron-right twist"));
  return element("details", "thinking", summary, body);
}

function notice(level: Level, text: string): HTMLElement {
  return element("div", `notice ${level}`, icon(level), element("span", "", text));
}

function stepList(steps: Step[]): HTMLElement {
  const items = steps.map(({ title, status }) => {
    const item = element("li", status, icon(STEP_ICONS[status]), title);
    item.ariaLabel = `${title}: ${status.replace("_", " ")}`;
    return item;
  });
  return element("ul", "steps", ...items);
}

function ending({ status, changed, unsaved }: Done, line: string): HTMLElement {
  const root = element("div", "ending");
  if (status !== "done" || unsaved.length > 0) {
    root.append(notice(status === "failed" ? "error" : status === "limit" ? "warning" : "info", line));
  }
  if (changed.length > 0) {
    const files = changed.map((path) => linkToFile(element("span", "", path), path));
    const actions = [button("", act("reviewRun"), "Review"), button("", act("undo"), "Undo")];
    root.append(
      element(
        "div",
        "changed",
        icon("diff"),
        element("span", "files", ...files),
        element("span", "latest", ...actions),
      ),
    );
  }
  if (status === "limit") {
    root.append(button("latest", () => host.postMessage({ type: "ask", text: "/continue" }), "Continue"));
  }
  return root;
}
