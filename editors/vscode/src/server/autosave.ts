/** Tells the server whether VS Code saves by itself, which would put pending hunks on the disk unreviewed. */

import * as vscode from "vscode";
import type { BaseLanguageClient } from "vscode-languageclient/node";

export function relayAutoSave(client: BaseLanguageClient): vscode.Disposable {
  let told: boolean | undefined;

  function relay(): void {
    // A language or a folder can have a value of its own.
    const files = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === "file");
    const scopes = [undefined, ...(vscode.workspace.workspaceFolders ?? []), ...files];
    const enabled = scopes.some(
      (scope) => vscode.workspace.getConfiguration("files", scope).get("autoSave") !== "off",
    );
    if (enabled !== told) void client.sendNotification("ghostline/autosave", { enabled });
    told = enabled;
  }

  relay();
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("files") && relay()),
    vscode.workspace.onDidOpenTextDocument(relay),
  );
}
