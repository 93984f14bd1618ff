/** A tool call's line. Its output or diff folds under it, and a sub-agent's work is indented below. */

import type { CallItem } from "../src/protocol";
import { element, following, icon, labelled } from "./dom";
import { linkToFile } from "./links";

const ICONS = {
  running: "loading codicon-modifier-spin",
  ok: "check",
  error: "error",
  rejected: "circle-slash",
  cancelled: "debug-stop",
};
const DIFF_LINES: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };

export class Call {
  readonly nested = element("div", "nested");
  private readonly output = element("pre", "output");
  private readonly fold = element("details");
  readonly root = element("div", "", this.fold, this.nested);

  constructor(private item: CallItem) {
    this.update(item);
  }

  update(item: CallItem): void {
    const { status, summary, diff, text } = item;
    this.item = item;
    this.root.className = `call ${status}${item.undone ? " undone" : ""}`;
    for (const part of [...this.fold.children]) if (part !== this.output) part.remove();
    this.fold.prepend(heading(item));
    if (text) this.write(() => this.output.replaceChildren(text));
    if (diff) {
      const lines = diff.trimEnd().split("\n");
      this.fold.append(
        element("pre", "diff", ...lines.map((line) => element("div", DIFF_LINES[line.charAt(0)], line))),
      );
    } else if (status === "error" && !text) this.fold.append(element("pre", "reason", summary));
  }

  append(text: string): void {
    this.write(() => this.output.append(text));
  }

  abandon(): void {
    if (this.item.status === "running") this.update({ ...this.item, status: "cancelled", text: "" });
  }

  private write(change: () => void): void {
    if (!this.output.parentNode) {
      this.fold.append(this.output);
      this.fold.open = true;
    }
    following(this.output, change);
  }
}

function heading({ title, status, summary, added, removed, path, lineNumber }: CallItem): HTMLElement {
  const state = labelled(status, element("span", "state", icon(ICONS[status])));
  const name = element("span", "title", title);
  const counts = [element("span", "added", `+${added}`), " ", element("span", "removed", `−${removed}`), " "];
  const outcome = element("span", "outcome", ...(added || removed ? counts : []), summary);
  state.role = "img";
  name.title = title;
  outcome.title = summary;
  if (path) linkToFile(name, path, lineNumber ?? undefined);
  return element("summary", "", state, name, outcome, icon("chevron-right twist"));
}
