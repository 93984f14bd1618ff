/** The commands that go to pending hunks and decide them. Only these ever move the cursor. */

import * as path from "node:path";
import * as vscode from "vscode";
import { workingEditor } from "../chat/files";
import { notify } from "../notify";
import { withoutIcons } from "../plain";
import type { PendingHunk } from "../protocol";
import type { Server } from "../server/server";
import { type Pending, rangeOf } from "./pending";

/** A button names its file, and perhaps its hunk. A key names neither, and means the cursor's. */
export interface Place {
  uri?: string;
  id?: PendingHunk["id"];
}

type Verdict = "accept" | "reject";

const COMMANDS = { accept: "ghostline.hunks.keep", reject: "ghostline.hunks.reject" } as const;
const MESSAGE_MILLISECONDS = 5000;

export class Hunks {
  /** Words that the server did not take, for the next input box. */
  private unsent = "";
  /** Keys act in order: "next, keep" must keep the hunk that "next" arrives at. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly server: Server,
    private readonly pending: Pending,
  ) {}

  decide(verdict: Verdict, place: Place): Promise<unknown> {
    return this.inTurn(() => this.send(verdict, this.select(place)));
  }

  decideFile(verdict: Verdict, place: Place): Promise<unknown> {
    return this.inTurn(() => {
      const uri = place.uri ?? cursor()?.uri;
      return uri && this.send(verdict, { uri });
    });
  }

  decideAll(verdict: Verdict): Promise<unknown> {
    return this.inTurn(() => this.send(verdict, {}));
  }

  rejectWithReason(place: Place): Promise<void> {
    return this.withWords("Why not this change?", (reason) => {
      const selected = this.select(place);
      return this.send("reject", selected && { ...selected, reason });
    });
  }

  async comment(): Promise<void> {
    const editor = workingEditor();
    if (!editor) return notify("info", "Open a file, and put the cursor on the line to comment on.");
    const title = `Comment on ${path.basename(editor.document.fileName)}:${editor.selection.active.line + 1}`;
    // The line is read afterwards, since the agent may have moved it meanwhile.
    await this.withWords(title, async (text) => {
      if (!text.trim()) return true;
      const place = { uri: editor.document.uri.toString(), line: editor.selection.active.line };
      return report(await this.server.execute("ghostline.comment", { ...place, text }));
    });
  }

  takeBack(): Promise<unknown> {
    return this.inTurn(async () => report(await this.server.execute("ghostline.hunks.undo", {})));
  }

  step(direction: 1 | -1): Promise<unknown> {
    return this.inTurn(async () => {
      const next = await this.server.execute("ghostline.hunks.next", {
        ...cursor(),
        backward: direction < 0,
      });
      if (next === null) report({ text: "Nothing is left to review." });
      else if (next) await this.goTo(next as PendingHunk);
    });
  }

  /** Go to a hunk, or to the first of a file. */
  async open({ uri = "", id }: Place): Promise<void> {
    const hunk = this.pending.of(uri).find((hunk) => id === undefined || hunk.id === id);
    if (hunk) await this.goTo(hunk);
  }

  async showRemoved(place: Place): Promise<void> {
    await this.inTurn(() => place.uri && this.open(place));
    await vscode.commands.executeCommand("editor.action.showHover");
  }

  async list(): Promise<void> {
    const files = this.pending.files.map(({ uri, name, summary }) => ({
      label: withoutIcons(name),
      description: summary,
      uri,
    }));
    const placeHolder = files.length > 0 ? "Go to a file's first change" : "Nothing is left to review";
    const picked = await vscode.window.showQuickPick(files, { title: "Files to Review", placeHolder });
    if (picked) await this.open(picked);
  }

  private async goTo(hunk: PendingHunk): Promise<void> {
    const uri = vscode.Uri.parse(hunk.uri);
    if (hunk.kind !== "text") {
      const what = hunk.kind === "binary" ? "changed the binary file" : hunk.kind;
      return notify("info", `A command ${what} ${vscode.workspace.asRelativePath(uri)}.`, {
        Keep: () => this.decide("accept", hunk),
        Restore: () => this.decide("reject", hunk),
      });
    }
    const shown = vscode.window.visibleTextEditors.find(({ document }) => `${document.uri}` === `${uri}`);
    const working = workingEditor();
    const { viewColumn } = (`${working?.document.uri}` === `${uri}` ? working : (shown ?? working)) ?? {};
    const editor = await vscode.window.showTextDocument(uri, { viewColumn });
    const range = rangeOf(hunk, editor.document);
    editor.selection = new vscode.Selection(range.start, range.start);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  /** Undefined for a button that outlived its hunk, as in the second half of a double click. */
  private select({ uri, id }: Place) {
    if (uri === undefined) return cursor();
    const ids = this.pending
      .of(uri)
      .map((hunk) => hunk.id)
      .filter((each) => each === id);
    return ids.length > 0 ? { uri, ids } : undefined;
  }

  private async send(verdict: Verdict, selected: object | undefined): Promise<boolean> {
    // Keeps the key that takes a decision back, also once no hunk is left.
    void vscode.commands.executeCommand("setContext", "ghostline.decided", true);
    return selected !== undefined && report(await this.server.execute(COMMANDS[verdict], selected));
  }

  private async withWords(title: string, send: (words: string) => Promise<boolean>): Promise<void> {
    const prompt = "The model reads it at its next step, or with your next message.";
    const words = await vscode.window.showInputBox({
      title,
      prompt,
      value: this.unsent,
      ignoreFocusOut: true,
    });
    if (words !== undefined) this.unsent = (await this.inTurn(() => send(words))) ? "" : words;
  }

  private inTurn(step: () => unknown): Promise<unknown> {
    this.turn = this.turn.then(step).catch((error: Error) => notify("error", error.message));
    return this.turn;
  }
}

function cursor(): { uri: string; line: number } | undefined {
  const editor = workingEditor();
  return editor && { uri: editor.document.uri.toString(), line: editor.selection.active.line };
}

/** Show a command's answer in passing. Returns whether there was one. */
function report(answer: unknown): boolean {
  if (answer)
    vscode.window.setStatusBarMessage(withoutIcons((answer as { text: string }).text), MESSAGE_MILLISECONDS);
  return Boolean(answer);
}
