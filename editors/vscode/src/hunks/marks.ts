/** Draws pending hunks in the user's own editors. Between two lists, VS Code moves the marks with the text. */

import * as vscode from "vscode";
import { withoutIcons } from "../plain";
import type { PendingHunk } from "../protocol";
import { FILES } from "../server/buffers";
import { type Pending, rangeOf, summarise } from "./pending";

const LENS_CHARACTERS = 60;

const added = lineMark("editorOverviewRuler.addedForeground", {
  backgroundColor: new vscode.ThemeColor("diffEditor.insertedLineBackground"),
});
const removedAbove = removalMark("2px 0 0 0");
const removedBelow = removalMark("0 0 2px 0");

export function showMarks(pending: Pending): vscode.Disposable {
  const lensesChanged = new vscode.EventEmitter<void>();

  function draw(editor: vscode.TextEditor): void {
    const { document } = editor;
    const hunks = pending.drawable(document);
    if (!hunks) return;
    const deletions = (atEnd: boolean) =>
      hunks
        .filter(({ start, count }) => count === 0 && start >= document.lineCount === atEnd)
        .map((hunk) => rangeOf(hunk, document));
    editor.setDecorations(
      added,
      hunks.flatMap((hunk) => agentsLines(hunk, document)),
    );
    editor.setDecorations(removedAbove, deletions(false));
    editor.setDecorations(removedBelow, deletions(true));
  }

  /** Waits out the typing, as lenses at old lines would jump, and none would make the text jump. */
  async function current(document: vscode.TextDocument, cancel: vscode.CancellationToken) {
    while (!pending.drawable(document) && !cancel.isCancellationRequested) {
      await firstOf(pending.changed.event, cancel.onCancellationRequested);
    }
    return pending.drawable(document) ?? [];
  }

  return vscode.Disposable.from(
    pending.changed.event((uri) => {
      vscode.window.visibleTextEditors.filter(({ document }) => `${document.uri}` === `${uri}`).forEach(draw);
      lensesChanged.fire();
    }),
    vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(draw)),
    vscode.languages.registerCodeLensProvider(FILES, {
      onDidChangeCodeLenses: lensesChanged.event,
      provideCodeLenses: async (document, cancel) =>
        (await current(document, cancel)).flatMap((hunk) => lenses(hunk, document)),
    }),
    vscode.languages.registerHoverProvider(FILES, {
      provideHover: async (document, position, cancel) => {
        const hunk = (await current(document, cancel)).find((hunk) =>
          rangeOf(hunk, document).contains(position),
        );
        return hunk?.removed ? new vscode.Hover(removedText(hunk)) : undefined;
      },
    }),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: pending.changed.event,
      provideFileDecoration: (uri) => {
        const hunks = pending.of(uri);
        return hunks.length > 0 ? { badge: "✦", tooltip: `To review: ${summarise(hunks)}` } : undefined;
      },
    }),
  );
}

/** The hunk's lines, less those that the user typed, in as few ranges as can be. */
function agentsLines({ start, count, typed }: PendingHunk, document: vscode.TextDocument): vscode.Range[] {
  const ranges: vscode.Range[] = [];
  let first = start;
  for (const end of [...typed, start + count]) {
    if (first < end)
      ranges.push(document.validateRange(new vscode.Range(first, 0, end - 1, Number.MAX_SAFE_INTEGER)));
    first = end + 1;
  }
  return ranges;
}

function lenses(hunk: PendingHunk, document: vscode.TextDocument): vscode.CodeLens[] {
  const lens = (title: string, tooltip: string, command: string) =>
    new vscode.CodeLens(rangeOf(hunk, document), {
      title,
      tooltip,
      command: `ghostline.ui.${command}`,
      arguments: [{ uri: hunk.uri, id: hunk.id }],
    });
  const key = (letter: string) => (process.platform === "darwin" ? `⌃⌥${letter}` : `Alt+${letter}`);
  return [
    lens("$(check) Keep", key("Y"), "accept"),
    lens("$(close) Reject", key("N"), "reject"),
    lens("$(comment) Say why", key("R"), "rejectWithReason"),
    ...(hunk.removed ? [lens(glimpse(hunk), key("O"), "showRemoved")] : []),
  ];
}

/** No stable API draws a line that is not in the text, so the lens shows as much as fits. */
function glimpse(hunk: PendingHunk): string {
  const lines = removedLines(hunk);
  const first = lines.find((line) => line.trim())?.trim() ?? "(blank)";
  const shown = first.length > LENS_CHARACTERS ? `${first.slice(0, LENS_CHARACTERS)}…` : first;
  return withoutIcons(lines.length > 1 ? `Was ${lines.length} lines: ${shown}` : `Was: ${shown}`);
}

function removedText(hunk: PendingHunk): vscode.MarkdownString {
  // The sign in front also keeps a line of backticks from closing the block.
  const lines = removedLines(hunk).map((line) => `- ${line}`);
  return new vscode.MarkdownString("Removed by Ghostline:").appendCodeblock(lines.join("\n"), "diff");
}

function removedLines({ removed }: PendingHunk): string[] {
  return removed.replace(/\n$/, "").split(/[\n\r\u2028\u2029]/);
}

function lineMark(ruler: string, look: vscode.DecorationRenderOptions): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    overviewRulerColor: new vscode.ThemeColor(ruler),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    ...look,
  });
}

function removalMark(borderWidth: string): vscode.TextEditorDecorationType {
  const borderColor = new vscode.ThemeColor("editorGutter.deletedBackground");
  return lineMark("editorOverviewRuler.deletedForeground", {
    borderStyle: "solid",
    borderWidth,
    borderColor,
  });
}

async function firstOf(...events: vscode.Event<unknown>[]): Promise<void> {
  let listeners: vscode.Disposable[] = [];
  await new Promise((resolve) => {
    listeners = events.map((event) => event(resolve));
  });
  vscode.Disposable.from(...listeners).dispose();
}
