/** The suggested next edit, drawn like a pending hunk but not yet in the text. */

import * as vscode from "vscode";
import type { NextEditParams } from "../protocol";
import { findDocument } from "../server/buffers";
import type { Server } from "../server/server";

const colour = (name: string) => new vscode.ThemeColor(name);
const removed = vscode.window.createTextEditorDecorationType({
  isWholeLine: true,
  backgroundColor: colour("diffEditor.removedLineBackground"),
});
const added = vscode.window.createTextEditorDecorationType({
  after: { margin: "0 0 0 2ch", backgroundColor: colour("diffEditor.insertedTextBackground") },
});
const hint = vscode.window.createTextEditorDecorationType({
  after: { margin: "0 0 0 2ch", color: colour("editorCodeLens.foreground") },
});

export class NextEdit {
  private shown: { edit: NextEditParams; editor: vscode.TextEditor } | undefined;

  constructor(private readonly server: Server) {
    server.on("ghostline/nextEdit", (edit) => this.show(edit));
    server.ended.event(() => this.clear());
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(() => this.clear()),
      vscode.window.onDidChangeTextEditorSelection(() => this.follow()),
      vscode.workspace.onDidChangeTextDocument(() => this.follow()),
    );
  }

  go(): void {
    if (!this.shown) return;
    const { edit, editor } = this.shown;
    const line = editor.document.lineAt(firstLine(edit));
    const place = line.range.start.translate(0, line.firstNonWhitespaceCharacterIndex);
    editor.selection = new vscode.Selection(place, place);
    editor.revealRange(line.range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  async take(): Promise<void> {
    if (!this.shown) return;
    const { edit, editor } = this.shown;
    const line = firstLine(edit);
    // Nothing changes unseen.
    if (!editor.visibleRanges.some(({ start, end }) => start.line <= line && line <= end.line))
      return this.go();
    const { lineCount } = editor.document;
    let text = edit.lines.map((each) => `${each}\n`).join("");
    // A file with no final newline stays so.
    if (edit.start + edit.count >= lineCount) text = (edit.count ? text : `\n${text}`).slice(0, -1);
    const lines = editor.document.validateRange(new vscode.Range(edit.start, 0, edit.start + edit.count, 0));
    await editor.edit((builder) => builder.replace(lines, text));
  }

  dismiss(): Promise<unknown> {
    this.clear();
    return this.server.execute("ghostline.nextEdit.dismiss", {});
  }

  private show(edit: NextEditParams): void {
    const editor = vscode.window.activeTextEditor;
    if (!editor || editor.document !== findDocument(edit.uri) || editor.document.version !== edit.version)
      return;
    this.shown = { edit, editor };
    const last = edit.start + edit.count - 1;
    editor.setDecorations(removed, edit.count ? [new vscode.Range(edit.start, 0, last, 0)] : []);
    editor.setDecorations(added, newLines(edit, editor.document));
    void vscode.commands.executeCommand("setContext", "ghostline.nextEdit", true);
    this.follow();
  }

  /** Keeps the hint beside the cursor, or drops the suggestion if the text has changed. */
  private follow(): void {
    if (this.shown?.editor.document.version !== this.shown?.edit.version) this.clear();
    if (!this.shown) return;
    const { edit, editor } = this.shown;
    const alt = process.platform === "darwin" ? "⌃⌥" : "Alt+";
    const text = `Next edit, line ${firstLine(edit) + 1}: ${alt}G go, ${alt}T take`;
    editor.setDecorations(hint, [atEndOf(editor.document, editor.selection.active.line, text)]);
  }

  private clear(): void {
    if (!this.shown) return;
    for (const mark of [removed, added, hint]) this.shown.editor.setDecorations(mark, []);
    this.shown = undefined;
    void vscode.commands.executeCommand("setContext", "ghostline.nextEdit", false);
  }
}

/** An insertion stands on the line above it. */
function firstLine({ start, count }: NextEditParams): number {
  return count ? start : Math.max(start - 1, 0);
}

/** No stable API draws a line that is not in the text, so each new line stands beside an old one. */
function newLines(edit: NextEditParams, document: vscode.TextDocument): vscode.DecorationOptions[] {
  const rows = Math.max(edit.count, 1);
  const diff = edit.lines.map((line) => `+ ${line}`).join("\n");
  const hoverMessage = new vscode.MarkdownString().appendCodeblock(diff, "diff");
  return edit.lines.slice(0, rows).map((_, row) => {
    const lines = edit.lines.slice(row, row === rows - 1 ? undefined : row + 1).map((line) => line.trim());
    const text = `${edit.count ? "→" : "+"} ${lines.join(" ⏎ ")}`;
    return { ...atEndOf(document, firstLine(edit) + row, text), hoverMessage };
  });
}

function atEndOf(document: vscode.TextDocument, line: number, contentText: string): vscode.DecorationOptions {
  const { end } = document.lineAt(line).range;
  return { range: new vscode.Range(end, end), renderOptions: { after: { contentText } } };
}
