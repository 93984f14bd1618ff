/** How each kind of item looks. */

import type { Item, Step, SummaryItem } from "../src/protocol";
import { Call } from "./call";
import { element, icon, withCode } from "./dom";
import { actionButton } from "./host";
import { linkToFile } from "./links";
import { Prose } from "./prose";

export interface View {
  root: HTMLElement;
  append?(text: string): void;
}

const STEP_ICONS = {
  pending: "circle-large",
  in_progress: "arrow-circle-right",
  completed: "pass-filled",
  failed: "error",
  skipped: "circle-slash",
};

export function draw(item: Item): View {
  switch (item.kind) {
    case "text":
      return new Prose(item.text);
    case "thinking":
      return thinking(new Prose(item.text));
    case "call":
      return new Call(item);
    case "prompt": {
      const tag = item.mode === "agent" ? "" : element("span", "tag", item.mode);
      return { root: element("div", "prompt", tag, item.text) };
    }
    case "notice":
      return { root: notice(item.level, item.text, ...item.actions.map(actionButton)) };
    case "steps":
      return { root: element("ul", "steps", ...item.steps.map(step)) };
    case "summary":
      return { root: summary(item) };
    default:
      return { root: element("div", "line", item.line, ...item.actions.map(actionButton)) };
  }
}

function thinking(prose: Prose): View {
  const heading = element("summary", "", icon("lightbulb"), "Thinking", icon("chevron-right twist"));
  return { root: element("details", "thinking", heading, prose.root), append: (text) => prose.append(text) };
}

function notice(level: string, text: string, ...buttons: HTMLElement[]): HTMLElement {
  return element("div", `notice ${level}`, icon(level), withCode(text), ...buttons);
}

function step({ title, status }: Step): HTMLElement {
  const row = element("li", status, icon(STEP_ICONS[status]), title);
  row.ariaLabel = `${title}: ${status.replace("_", " ")}`;
  return row;
}

function summary({ text, level, changed, undone, actions }: SummaryItem): HTMLElement {
  const buttons = element("span", "actions", ...actions.map(actionButton));
  const files = element(
    "span",
    "files",
    ...changed.map((path) => linkToFile(element("span", "", path), path)),
  );
  return element(
    "div",
    undone ? "ending undone" : "ending",
    text ? notice(level, text) : "",
    changed.length > 0 ? element("div", "changed", icon("diff"), files, buttons) : buttons,
  );
}
