/** Relays what the user's other extensions and language servers find in open files. */

import * as vscode from "vscode";
import type { BaseLanguageClient } from "vscode-languageclient/node";
import { findDocument } from "./buffers";
import { isTypeScript, pullFromTypeScript } from "./typescript";

/** Nothing says that the last checker has reported, so a check ends after this much quiet. */
const QUIET_MS = 100;
/** How long a file may go without a report before it is given a tab. */
const TAB_MS = 300;

interface Check {
  id: number;
  timer?: NodeJS.Timeout;
}

export function relayDiagnostics(client: BaseLanguageClient): vscode.Disposable {
  const checkedLanguages = new Set<string>();
  const reportedVersions = new WeakMap<vscode.TextDocument, number>();
  const checks = new WeakMap<vscode.TextDocument, Check>();
  /** These stand in for VS Code's own until the text changes, since those lag or never come. */
  const pulled = new WeakMap<vscode.TextDocument, { version: number; found: vscode.Diagnostic[] }>();

  function send(document: vscode.TextDocument, check?: number): void {
    if (document.uri.scheme !== "file" || !client.isRunning()) return;
    let found = vscode.languages.getDiagnostics(document.uri);
    const own = pulled.get(document);
    if (own?.version === document.version) {
      found = [...found.filter(({ source }) => source !== "ts"), ...own.found];
    }
    if (found.length > 0) checkedLanguages.add(document.languageId);
    const diagnostics = client.code2ProtocolConverter.asDiagnosticsSync(found);
    void client.sendNotification("ghostline/diagnostics", {
      uri: document.uri.toString(),
      diagnostics,
      check,
    });
  }

  function confirmSoon(document: vscode.TextDocument): void {
    const check = checks.get(document);
    if (!check || reportedVersions.get(document) !== document.version) return;
    clearTimeout(check.timer);
    check.timer = setTimeout(() => {
      if (checks.get(document) === check) checks.delete(document);
      send(document, check.id);
    }, QUIET_MS);
  }

  function reported(uri: vscode.Uri): void {
    const document = findDocument(uri.toString());
    if (!document) return;
    // A change to another file can bring news for this one.
    if (vscode.languages.getDiagnostics(uri).some(({ source }) => source === "ts")) pulled.delete(document);
    reportedVersions.set(document, document.version);
    send(document);
    confirmSoon(document);
  }

  async function check(document: vscode.TextDocument, id: number): Promise<void> {
    const version = document.version;
    const found = isTypeScript(document) ? await pullFromTypeScript(document) : undefined;
    if (found) {
      pulled.set(document, { version, found });
      return send(document, id);
    }
    clearTimeout(checks.get(document)?.timer);
    checks.set(document, { id, timer: setTimeout(() => giveTab(document.uri), TAB_MS) });
    confirmSoon(document);
  }

  function sendKnown(document: vscode.TextDocument): void {
    if (vscode.languages.getDiagnostics(document.uri).length > 0) send(document);
  }

  client.onRequest("ghostline/check", ({ uri, id }: { uri: string; id: number }) => {
    const document = findDocument(uri);
    if (!document || !(checkedLanguages.has(document.languageId) || hasExtension(document.languageId))) {
      return { checked: false, confirms: false };
    }
    void check(document, id);
    return { checked: true, confirms: true };
  });
  vscode.workspace.textDocuments.forEach(sendKnown);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(sendKnown),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.forEach(reported)),
  );
}

/** Many servers check only the files that have a tab. This one opens behind the user's. */
function giveTab(uri: vscode.Uri): void {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  if (inputs.some((input) => input instanceof vscode.TabInputText && input.uri.path === uri.path)) return;
  const options = { background: true, preserveFocus: true, preview: false };
  void vscode.commands.executeCommand("vscode.open", uri, options);
}

/** VS Code does not say who serves a file. An extension that starts for its language probably does. */
export function hasExtension(language: string): boolean {
  return vscode.extensions.all.some(({ packageJSON }) =>
    packageJSON.activationEvents?.includes(`onLanguage:${language}`),
  );
}
