/** Puts the server's questions about a symbol to whichever extension serves the file. */

import * as vscode from "vscode";
import type { BaseLanguageClient } from "vscode-languageclient/node";
import { flush } from "./buffers";
import { hasExtension } from "./diagnostics";
import { isTypeScript, pullFromTypeScript } from "./typescript";

interface Question {
  id: number;
  request: string;
  uri: string;
  line: number;
  columns: { "utf-16": number };
  params: { newName?: string };
}

type Found = (vscode.Location | vscode.LocationLink)[];

/** `WorkspaceEdit.entries()` leaves out what it does to files, which only this private list shows. */
interface WithFileOperations {
  _allEntries?(): { from?: vscode.Uri; to?: vscode.Uri }[];
}

export function relayQuestions(client: BaseLanguageClient): vscode.Disposable {
  return client.onRequest("ghostline/relay", async (question: Question) => {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(question.uri));
    // Until it has loaded the project, TypeScript answers for the open files alone.
    if (isTypeScript(document)) await pullFromTypeScript(document);
    await flush(client);
    const answer = ask(document.uri, question).then(
      (result) => ({ encoding: "utf-16", result: JSON.stringify(result) }),
      (error) => ({ result: undefined, error: error instanceof Error ? error.message : String(error) }),
    );
    // VS Code has the same empty answer for "no provider" as for "nothing found".
    if (!hasExtension(document.languageId) && (await answer).result === "[]") return { status: "none" };
    void answer.then((fields) =>
      client.sendNotification("ghostline/relayed", { id: question.id, ...fields }),
    );
    return { status: "asked" };
  });
}

async function ask(uri: vscode.Uri, { request, line, columns, params }: Question): Promise<unknown> {
  const position = new vscode.Position(line, columns["utf-16"]);
  const run = <T>(provider: string, ...rest: unknown[]) =>
    vscode.commands.executeCommand<T>(`vscode.execute${provider}Provider`, uri, position, ...rest);
  switch (request) {
    case "textDocument/definition":
      return (await run<Found>("Definition")).map(toLocation);
    case "textDocument/references":
      return (await run<Found>("Reference")).map(toLocation);
    case "textDocument/hover": {
      const parts = (await run<vscode.Hover[]>("Hover")).flatMap(({ contents }) => contents);
      return { contents: parts.map((part) => (typeof part === "string" ? part : part.value)) };
    }
    case "textDocument/rename": {
      const edit = await run<vscode.WorkspaceEdit | undefined>("DocumentRename", params.newName);
      return edit ? toChanges(edit) : null;
    }
    default:
      throw new Error(`This extension cannot relay ${request}. Update it.`);
  }
}

function toRange({ start, end }: vscode.Range) {
  return {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
}

function toLocation(found: Found[number]) {
  return "targetUri" in found
    ? { uri: found.targetUri.toString(), range: toRange(found.targetSelectionRange ?? found.targetRange) }
    : { uri: found.uri.toString(), range: toRange(found.range) };
}

function toChanges(edit: vscode.WorkspaceEdit & WithFileOperations) {
  const operations = (edit._allEntries?.() ?? [])
    .filter(({ from, to }) => from || to)
    .map(({ from, to }) => ({
      kind: from && to ? "rename" : to ? "create" : "delete",
      oldUri: from?.toString(),
      newUri: to?.toString(),
    }));
  const edits = edit.entries().map(([uri, changes]) => ({
    textDocument: { uri: uri.toString() },
    edits: changes.map(({ range, newText }) => ({ range: toRange(range), newText })),
  }));
  return { documentChanges: [...operations, ...edits] };
}
