/** A tool call's line. Its output or diff folds under it, and a sub-agent's work is indented below. */

import { OUTPUT_LIMIT } from "../src/chat/history";
import type { ToolResult } from "../src/protocol";
import { element, following, icon, labelled } from "./dom";
import { linkToFile } from "./links";

const ICONS = { ok: "check", error: "error", rejected: "circle-slash", cancelled: "debug-stop" };
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes begin with one
const TERMINAL_CODES = /\x1b\[[0-9;?]*[a-zA-Z]/g;

export class Call {
  readonly nested = element("div", "nested");
  private readonly state = element("span", "state", icon("loading codicon-modifier-spin"));
  private readonly title = element("span", "title");
  private readonly outcome = element("span", "outcome");
  private readonly output = element("pre", "output");
  private readonly fold = element(
    "details",
    "",
    element("summary", "", this.state, this.title, this.outcome, icon("chevron-right twist")),
  );
  readonly root = element("div", "call running", this.fold, this.nested);

  constructor(title: string) {
    this.title.append(title);
    this.title.title = title;
  }

  write(text: string): void {
    if (!this.output.isConnected) {
      this.fold.append(this.output);
      this.fold.open = true;
    }
    following(this.output, () => {
      this.output.textContent = (this.output.textContent + text)
        .replace(TERMINAL_CODES, "")
        .slice(-OUTPUT_LIMIT);
    });
  }

  finish(result: ToolResult): void {
    const { status, summary, added, removed, path } = result;
    this.root.className = `call ${status}`;
    this.state.replaceChildren(icon(ICONS[status]));
    labelled(status, this.state).role = "img";
    this.title.textContent = this.title.title = result.title;
    if (path) linkToFile(this.title, path, result.lineNumber ?? undefined);
    this.outcome.title = summary;
    if (added || removed) {
      this.outcome.append(
        element("span", "added", `+${added}`),
        " ",
        element("span", "removed", `−${removed}`),
      );
    } else {
      this.outcome.append(summary || (status === "ok" ? "" : status));
    }
    if (result.diff) this.fold.append(diffLines(result.diff));
    else if (status === "error" && !this.output.isConnected)
      this.fold.append(element("pre", "reason", summary));
  }

  /** The run is over, and no result will come. */
  abandon(): void {
    if (!this.root.classList.replace("running", "cancelled")) return;
    this.state.replaceChildren(icon(ICONS.cancelled));
  }
}

function diffLines(diff: string): HTMLElement {
  const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };
  const lines = diff
    .slice(Math.max(diff.search(/^@@/m), 0), OUTPUT_LIMIT)
    .trimEnd()
    .split("\n");
  return element("pre", "diff", ...lines.map((line) => element("div", kinds[line.charAt(0)], line)));
}
