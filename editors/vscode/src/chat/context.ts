/** What goes with the next message: the file and its selection, or text that is selected elsewhere. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Commands } from "../protocol";
import type { Server } from "../server/server";
import { describeSelection, isFile, workingEditor } from "./files";
import type { PanelState } from "./messages";

export class Context {
  readonly changed = new vscode.EventEmitter<void>();
  /** The file that the server was last asked about, and whether it keeps that from the model. */
  private checked = { uri: "", withheld: false };

  constructor(private readonly server: Server) {}

  place(editor: vscode.TextEditor | undefined): Partial<Commands["ghostline.ask"]> {
    const other = selectedElsewhere();
    return {
      ...(editor && {
        uri: editor.document.uri.toString(),
        range: { start: editor.selection.start, end: editor.selection.end },
      }),
      excerpt: other && {
        name: path.basename(other.document.fileName),
        text: other.document.getText(other.selection),
      },
    };
  }

  describe(): PanelState["context"] {
    const other = selectedElsewhere();
    const editor = other ?? workingEditor();
    if (!editor) return undefined;
    if (!other && this.server.status) void this.check(editor.document.uri.toString());
    return { label: describeSelection(editor), withheld: !other && this.checked.withheld };
  }

  /** The rules may have changed. */
  recheck(): void {
    this.checked.uri = "";
    this.changed.fire();
  }

  private async check(uri: string): Promise<void> {
    if (uri === this.checked.uri) return;
    const checked = { uri, withheld: false };
    this.checked = checked;
    checked.withheld = (await this.server.execute("ghostline.readable", { uri })) === false;
    if (checked.withheld) this.changed.fire();
  }
}

/** The active editor, if it has a selection and the server cannot see it: an output channel, or an old revision. */
function selectedElsewhere(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && !isFile(editor) && !editor.selection.isEmpty ? editor : undefined;
}
