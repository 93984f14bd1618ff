/** Keeps the server's mirror of the open files exact, and loads and saves files for it. */

import * as vscode from "vscode";
import {
  type BaseLanguageClient,
  type Middleware,
  SetTraceNotification,
  TextDocumentEdit,
  type WorkspaceEdit,
} from "vscode-languageclient/node";

/** The documents that the server sees. */
export const FILES = [{ scheme: "file" }, { scheme: "untitled" }];

const MAX_CHARACTERS = 10 * 1024 * 1024;

interface Versioned {
  uri: string;
  version: number;
}

/** Leaves out files that were too large when opened, since every change sends the whole text. */
export function sizeLimit(): Middleware {
  const attached = new WeakSet<vscode.TextDocument>();
  return {
    didOpen: async (document, next) => {
      if (document.getText().length > MAX_CHARACTERS) return;
      attached.add(document);
      await next(document);
    },
    didChange: async (change, next) => (attached.has(change.document) ? next(change) : undefined),
    didSave: async (document, next) => (attached.has(document) ? next(document) : undefined),
    didClose: async (document, next) => (attached.delete(document) ? next(document) : undefined),
  };
}

/** Send unsent typing now. The library does so before any message, so this sends one without effect. */
export function flush(client: BaseLanguageClient): Promise<void> {
  return client.sendNotification(SetTraceNotification.type, { value: "off" });
}

/** Runs `apply`. A file that had no line end then takes the edit's, which VS Code would have made LF. */
export async function adoptingLineEnds<T>(edit: WorkspaceEdit, apply: () => Promise<T>): Promise<T> {
  const change = edit.documentChanges?.find(TextDocumentEdit.is);
  const text = change?.edits.map((each) => ("newText" in each ? each.newText : "")).join("") ?? "";
  const onlyCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const find = () => change && findDocument(change.textDocument.uri);
  const hadLineEnd = (find()?.lineCount ?? 1) > 1;
  const result = await apply();
  const document = find();
  if (onlyCrlf && !hadLineEnd && document?.eol === vscode.EndOfLine.LF && document.lineCount > 1) {
    const conversion = new vscode.WorkspaceEdit();
    conversion.set(document.uri, [vscode.TextEdit.setEndOfLine(vscode.EndOfLine.CRLF)]);
    await vscode.workspace.applyEdit(conversion);
  }
  return result;
}

export function serveBuffers(client: BaseLanguageClient): void {
  client.onRequest("ghostline/sync", async ({ uris }: { uris: string[] }) => {
    // A file that is not on disk yet cannot be loaded. The edit that creates it opens it.
    const files = uris.map((uri) => vscode.Uri.parse(uri)).filter(({ scheme }) => scheme === "file");
    await Promise.allSettled(files.map((uri) => vscode.workspace.openTextDocument(uri)));
    await flush(client);
    return null;
  });
  client.onRequest("ghostline/save", async ({ documents }: { documents: Versioned[] }) => {
    const saved: string[] = [];
    for (const { uri, version } of documents) {
      const document = findDocument(uri);
      if (document?.version === version && (await save(document))) saved.push(uri);
    }
    await flush(client);
    return { saved };
  });
}

export function findDocument(uri: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.parse(uri).toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === wanted);
}

async function save(document: vscode.TextDocument): Promise<boolean> {
  if (!document.isDirty) return true;
  const active = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (!(active instanceof vscode.TabInputText) || active.uri.toString() !== document.uri.toString()) {
    return document.save();
  }
  // VS Code can skip formatters only for the active editor.
  const version = document.version;
  await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  return !document.isDirty || document.version !== version;
}
