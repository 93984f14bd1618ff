/** The files with hunks left to review, pinned above the input. */

import type { PendingFile } from "../src/chat/messages";
import { button, element, icon, labelled } from "./dom";
import { act } from "./host";

export class PendingFiles {
  private readonly count = element("span", "count");
  private readonly list = element("ul");
  readonly root = element(
    "section",
    "pending",
    element(
      "header",
      "",
      icon("diff"),
      this.count,
      button("primary", act("acceptAll", {}), "Keep all"),
      button("", act("rejectAll", {}), "Reject all"),
    ),
    this.list,
  );
  private drawn = "";

  constructor() {
    this.root.ariaLabel = "Files to review";
    this.root.hidden = true;
  }

  update(files: PendingFile[]): void {
    if (this.drawn === JSON.stringify(files)) return;
    this.drawn = JSON.stringify(files);
    this.root.hidden = files.length === 0;
    this.count.textContent = `${files.length} ${files.length === 1 ? "file" : "files"}`;
    this.list.replaceChildren(...files.map(row));
  }
}

function row({ uri, name, summary }: PendingFile): HTMLElement {
  return element(
    "li",
    "",
    button("quiet name", act("changedFiles", { uri }), element("span", "", name)),
    element("span", "muted", summary),
    labelled(`Keep ${name}`, button("quiet", act("acceptFile", { uri }), icon("check"))),
    labelled(`Reject ${name}`, button("quiet", act("rejectFile", { uri }), icon("close"))),
  );
}
