/** Relays what the user's other extensions and language servers find in open files. */

import * as vscode from "vscode";
import type { BaseLanguageClient } from "vscode-languageclient/node";
import { findDocument } from "./buffers";

export function relayDiagnostics(client: BaseLanguageClient): vscode.Disposable {
  const checkedLanguages = new Set<string>();

  function relay(uri: vscode.Uri): void {
    const document = uri.scheme === "file" && client.isRunning() && findDocument(uri.toString());
    if (!document) return;
    const diagnostics = client.code2ProtocolConverter.asDiagnosticsSync(vscode.languages.getDiagnostics(uri));
    if (diagnostics.length > 0) checkedLanguages.add(document.languageId);
    void client.sendNotification("ghostline/diagnostics", { uri: uri.toString(), diagnostics });
  }

  function relayKnown({ uri }: vscode.TextDocument): void {
    if (vscode.languages.getDiagnostics(uri).length > 0) relay(uri);
  }

  client.onRequest("ghostline/check", ({ uri }: { uri: string }) => {
    const language = findDocument(uri)?.languageId;
    return { checked: language !== undefined && (checkedLanguages.has(language) || hasExtension(language)) };
  });
  vscode.workspace.textDocuments.forEach(relayKnown);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(relayKnown),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.forEach(relay)),
  );
}

/** VS Code does not say who checks a file. An extension that starts for its language probably does. */
function hasExtension(language: string): boolean {
  return vscode.extensions.all.some(({ packageJSON }) =>
    packageJSON.activationEvents?.includes(`onLanguage:${language}`),
  );
}
