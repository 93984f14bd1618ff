/** One review in VS Code's diff editor, between two read-only documents. */

import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import * as vscode from "vscode";
import type { DecidedParams, ReviewParams } from "../protocol";

export const SCHEME = "ghostline-review";

const MODIFIER = process.platform === "darwin" ? "⌃" : "Alt+";
const GO_HERE = process.platform === "darwin" ? "⌃⌘R" : "Ctrl+Alt+R";

/** By default the diff editor ignores blanks at a line's ends, so it would not colour these lines. */
const reindented = vscode.window.createTextEditorDecorationType({
  isWholeLine: true,
  backgroundColor: new vscode.ThemeColor("diffEditor.insertedLineBackground"),
});
const currentHunk = vscode.window.createTextEditorDecorationType({
  isWholeLine: true,
  borderStyle: "solid",
  borderWidth: "0 0 0 3px",
  borderColor: new vscode.ThemeColor("focusBorder"),
});

/** An undecided hunk, and its lines in the right-hand text. */
interface OpenHunk {
  index: number;
  range: vscode.Range;
}

export class Diff {
  /** The hunk that the keys act on. */
  current = 0;
  decided: DecidedParams | undefined;
  readonly before: vscode.Uri;
  readonly after: vscode.Uri;

  constructor(readonly review: ReviewParams) {
    // The file's own path gives both sides its language.
    const uri = vscode.Uri.parse(review.uri).with({ scheme: SCHEME, authority: "" });
    this.before = uri.with({ query: randomUUID() });
    this.after = uri.with({ query: randomUUID() });
  }

  get open(): OpenHunk[] {
    return this.review.hunks.flatMap(({ newStart, newCount }, index) => {
      const { verdict = "open", line = newStart } = this.decided?.hunks[index] ?? {};
      const range = new vscode.Range(line, 0, line + Math.max(newCount - 1, 0), 0);
      return verdict === "open" ? [{ index, range }] : [];
    });
  }

  /** Go to the next or previous undecided hunk, around the ends. */
  step(direction: 1 | -1): void {
    const open = direction > 0 ? this.open : this.open.reverse();
    this.current = (open.find(({ index }) => (index - this.current) * direction > 0) ?? open[0])?.index ?? 0;
  }

  /** Go to the undecided hunk nearest a line of the right-hand text. */
  goNear(line: number): void {
    const distance = ({ range }: OpenHunk) => Math.max(range.start.line - line, line - range.end.line, 0);
    this.current = this.open.sort((a, b) => distance(a) - distance(b))[0]?.index ?? 0;
  }

  shows(uri: vscode.Uri): boolean {
    return uri.scheme === SCHEME && [this.before.query, this.after.query].includes(uri.query);
  }

  text(uri: vscode.Uri): string {
    return (this.decided ?? this.review)[uri.query === this.before.query ? "before" : "after"];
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

  get focused(): boolean {
    return this.tabs().some((tab) => tab.isActive && tab.group.isActive);
  }

  async close(): Promise<void> {
    await vscode.window.tabGroups.close(this.tabs(), !this.focused);
  }

  /** Mark the hunk that the keys act on, and with `reveal` scroll to it. */
  mark(reveal: boolean): void {
    const hunk = this.open.find(({ index }) => index === this.current);
    if (!hunk) return;
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document.uri.query !== this.after.query) continue;
      const range = editor.document.validateRange(hunk.range);
      editor.setDecorations(currentHunk, [range]);
      editor.setDecorations(reindented, this.reindentedLines());
      if (!reveal) continue;
      editor.selection = new vscode.Selection(range.start, range.start);
      editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  lenses(document: vscode.TextDocument): vscode.CodeLens[] {
    if (document.uri.query !== this.after.query) return [];
    const [yes, no] = this.review.applied ? ["Keep", "Revert"] : ["Accept", "Reject"];
    const active = vscode.window.activeTextEditor?.document.uri;
    const hasKeys = active !== undefined && this.shows(active);
    return this.open.flatMap((hunk) => {
      const isCurrent = hunk.index === this.current;
      const key = (letter: string) => (isCurrent && hasKeys ? ` (${MODIFIER}${letter})` : "");
      const wayIn = isCurrent && !hasKeys ? ` (${GO_HERE} goes here)` : "";
      const lens = (title: string, command: string) =>
        new vscode.CodeLens(document.validateRange(hunk.range), {
          title,
          command: command && `ghostline.ui.${command}`,
          arguments: [this.after, hunk.index],
        });
      return [
        lens(`${hunk.index + 1} of ${this.review.hunks.length}${wayIn}`, ""),
        lens(`$(check) ${yes}${key("Y")}`, "accept"),
        lens(`$(close) ${no}${key("N")}`, "reject"),
        ...(this.review.applied ? [] : [lens(`$(comment) Say why${key("R")}`, "rejectWithReason")]),
      ];
    });
  }

  private reindentedLines(): vscode.Range[] {
    if (!vscode.workspace.getConfiguration("diffEditor").get("ignoreTrimWhitespace")) return [];
    return this.open.flatMap(({ index, range }) => {
      const lines = this.review.hunks[index]?.diff.split("\n") ?? [];
      const side = (sign: string) =>
        lines.filter((line) => line[0] === sign).map((line) => line.slice(1).trim());
      const removed = new Set(side("-"));
      return side("+").flatMap((line, at) => {
        const start = range.start.translate(at);
        return removed.has(line) ? [new vscode.Range(start, start)] : [];
      });
    });
  }

  private tabs(): vscode.Tab[] {
    return vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => input instanceof vscode.TabInputTextDiff && this.shows(input.modified));
  }
}

/** An editor group that the user is not working in. */
function spareColumn(): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (activeTabGroup.tabs.length === 0) return activeTabGroup.viewColumn;
  return all.findLast((group) => !group.isActive)?.viewColumn ?? vscode.ViewColumn.Beside;
}
