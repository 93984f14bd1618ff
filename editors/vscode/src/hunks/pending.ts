/** The pending hunks of each file, as the server last listed them. */

import * as vscode from "vscode";
import type { PendingFile } from "../chat/messages";
import type { HunksParams, PendingHunk } from "../protocol";
import type { Server } from "../server/server";

export class Pending {
  /** The file whose list has changed. */
  readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly lists = new Map<string, HunksParams>();

  constructor(server: Server) {
    server.on("ghostline/hunks", (list) => this.set(list));
    server.started.event(async () => {
      const all = ((await server.execute("ghostline.hunks.list", {})) ?? []) as PendingHunk[];
      for (const uri of new Set(all.map((hunk) => hunk.uri))) {
        // An open file's list has come by itself, with its version.
        if (!this.lists.has(key(uri)))
          this.set({ uri, version: null, hunks: all.filter((hunk) => hunk.uri === uri) });
      }
    });
    server.ended.event(() => {
      for (const uri of this.lists.keys()) this.set({ uri, version: null, hunks: [] });
    });
  }

  get files(): PendingFile[] {
    const files = [...this.lists].map(([uri, { hunks }]) => ({
      uri,
      name: vscode.workspace.asRelativePath(vscode.Uri.parse(uri)),
      summary: summarise(hunks),
    }));
    return files.sort((a, b) => a.name.localeCompare(b.name));
  }

  of(uri: vscode.Uri | string): PendingHunk[] {
    return this.lists.get(key(uri))?.hunks ?? [];
  }

  /** The hunks to draw, or undefined while their lines are those of an older text. A newer list follows. */
  drawable({ uri, version }: vscode.TextDocument): PendingHunk[] | undefined {
    const list = this.lists.get(key(uri));
    return (list?.version ?? version) === version
      ? this.of(uri).filter(({ kind }) => kind === "text")
      : undefined;
  }

  private set(list: HunksParams): void {
    const before = this.lists.size;
    if (list.hunks.length > 0) this.lists.set(key(list.uri), list);
    else this.lists.delete(key(list.uri));
    if (this.lists.size !== before) {
      // `resourcePath` is a URI's path in a remote window, and the system's path in a local one.
      const paths = [...this.lists.keys()]
        .map((uri) => vscode.Uri.parse(uri))
        .flatMap((uri) => [uri.path, uri.fsPath]);
      void vscode.commands.executeCommand("setContext", "ghostline.hunkFiles", paths);
      void vscode.commands.executeCommand("setContext", "ghostline.hunks", paths.length > 0);
    }
    this.changed.fire(vscode.Uri.parse(list.uri));
  }
}

/** A deletion has no lines of its own, and stands on the line after it. */
export function rangeOf({ start, count }: PendingHunk, document: vscode.TextDocument): vscode.Range {
  const line = (number: number) => document.lineAt(Math.min(number, document.lineCount - 1)).range;
  return line(start).union(line(start + Math.max(count - 1, 0)));
}

export function summarise(hunks: PendingHunk[]): string {
  const whole = hunks.find(({ kind }) => kind !== "text");
  return whole?.kind ?? `${hunks.length} ${hunks.length === 1 ? "change" : "changes"}`;
}

/** The server and VS Code escape different characters in a URI. */
function key(uri: vscode.Uri | string): string {
  return (typeof uri === "string" ? vscode.Uri.parse(uri) : uri).toString();
}
