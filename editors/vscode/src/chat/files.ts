/** The files that the chat speaks of: the one the user is in, and those named in replies. */

import * as path from "node:path";
import * as vscode from "vscode";
import { notify } from "../notify";
import { FILES } from "../server/buffers";

/** The file that the user is working in, even while the chat or a review has the focus. */
export function workingEditor(): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find((editor) => editor && isFile(editor));
}

export function isFile({ document }: vscode.TextEditor): boolean {
  return FILES.some(({ scheme }) => scheme === document.uri.scheme);
}

/** Such as `cart.py:12–20`. */
export function describeSelection({ document, selection }: vscode.TextEditor): string {
  const name = path.basename(document.fileName);
  if (selection.isEmpty) return name;
  const first = selection.start.line + 1;
  const last = selection.end.line + (selection.end.character > 0 ? 1 : 0);
  return first === last ? `${name}:${first}` : `${name}:${first}–${last}`;
}

export async function findFile(name: string): Promise<vscode.Uri | undefined> {
  const untitled = vscode.workspace.textDocuments.find(
    ({ isUntitled, fileName }) => isUntitled && fileName === path.basename(name),
  );
  if (untitled) return untitled.uri;
  const roots = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  // With several roots, a name may begin with its root's.
  const bases = roots.length > 1 ? [...roots, ...roots.map(path.dirname)] : roots;
  // Looking at a network path on Windows would contact its host.
  if (/^[/\\]{2}/.test(name)) return undefined;
  for (const file of path.isAbsolute(name) ? [name] : bases.map((base) => path.join(base, name))) {
    const uri = vscode.Uri.file(file);
    const found = await Promise.resolve(vscode.workspace.fs.stat(uri)).catch(() => undefined);
    if (found && found.type & vscode.FileType.File) return uri;
  }
  return undefined;
}

export async function openFile(name: string, line?: number): Promise<void> {
  const uri = await findFile(name);
  if (!uri) return notify("warning", `There is no file ${name}.`);
  await vscode.commands.executeCommand("vscode.open", uri, {
    viewColumn: workingEditor()?.viewColumn,
    selection: line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined,
  } satisfies vscode.TextDocumentShowOptions);
}
