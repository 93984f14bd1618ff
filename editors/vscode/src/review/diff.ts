/** One review in VS Code's diff editor, between two read-only documents. */

import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import * as vscode from "vscode";
import type { Review } from "../protocol";
import { Decisions, lastLine, type OpenHunk } from "./decisions";

export const SCHEME = "ghostline-review";

const MODIFIER = process.platform === "darwin" ? "⌃" : "Alt+";

const currentHunk = vscode.window.createTextEditorDecorationType({
  isWholeLine: true,
  borderStyle: "solid",
  borderWidth: "0 0 0 3px",
  borderColor: new vscode.ThemeColor("focusBorder"),
});

export class Diff {
  readonly decisions: Decisions;
  readonly before: vscode.Uri;
  readonly after: vscode.Uri;

  constructor(readonly review: Review) {
    this.decisions = new Decisions(review);
    // The file's own path gives both sides its language.
    const uri = vscode.Uri.parse(review.uri).with({ scheme: SCHEME, authority: "" });
    this.before = uri.with({ query: randomUUID() });
    this.after = uri.with({ query: randomUUID() });
  }

  shows(uri: vscode.Uri): boolean {
    return uri.scheme === SCHEME && [this.before.query, this.after.query].includes(uri.query);
  }

  text(uri: vscode.Uri): string {
    return this.decisions.text(uri.query === this.before.query ? "before" : "after");
  }

  /** Opens beside the user's editor, never over it. */
  async show(focus: boolean): Promise<void> {
    const title = `${posix.basename(this.after.path)} (${this.review.applied ? "applied" : "proposed"})`;
    await vscode.commands.executeCommand("vscode.diff", this.before, this.after, title, {
      viewColumn: this.tabs()[0]?.group.viewColumn ?? spareColumn(),
      preserveFocus: !focus,
      preview: false,
    } satisfies vscode.TextDocumentShowOptions);
    this.mark(true);
  }

  async close(): Promise<void> {
    const tabs = this.tabs();
    const focused = tabs.some((tab) => tab.isActive && tab.group.isActive);
    await vscode.window.tabGroups.close(tabs, !focused);
  }

  /** Mark the hunk that the keys act on, and with `reveal` scroll to it. */
  mark(reveal: boolean): void {
    const hunk = this.decisions.open.find(({ index }) => index === this.decisions.current);
    if (!hunk) return;
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document.uri.query !== this.after.query) continue;
      const range = editor.document.validateRange(rangeOf(hunk));
      editor.setDecorations(currentHunk, [range]);
      if (!reveal) continue;
      editor.selection = new vscode.Selection(range.start, range.start);
      editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  lenses(document: vscode.TextDocument): vscode.CodeLens[] {
    if (document.uri.query !== this.after.query) return [];
    const [yes, no] = this.review.applied ? ["Keep", "Revert"] : ["Accept", "Reject"];
    return this.decisions.open.flatMap((hunk) => {
      const key = (letter: string) =>
        hunk.index === this.decisions.current ? ` (${MODIFIER}${letter})` : "";
      const lens = (title: string, command: string) =>
        new vscode.CodeLens(document.validateRange(rangeOf(hunk)), {
          title,
          command: command && `ghostline.ui.${command}`,
          arguments: [this.after, hunk.index],
        });
      return [
        lens(`${hunk.index + 1} of ${this.review.hunks.length}`, ""),
        lens(`$(check) ${yes}${key("Y")}`, "accept"),
        lens(`$(close) ${no}${key("N")}`, "reject"),
        ...(this.review.applied ? [] : [lens(`$(comment) Say why${key("R")}`, "rejectWithReason")]),
      ];
    });
  }

  private tabs(): vscode.Tab[] {
    return vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => input instanceof vscode.TabInputTextDiff && this.shows(input.modified));
  }
}

function rangeOf(hunk: OpenHunk): vscode.Range {
  return new vscode.Range(hunk.line, 0, lastLine(hunk), 0);
}

/** An editor group that the user is not working in. */
function spareColumn(): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (activeTabGroup.tabs.length === 0) return activeTabGroup.viewColumn;
  return all.findLast((group) => !group.isActive)?.viewColumn ?? vscode.ViewColumn.Beside;
}
