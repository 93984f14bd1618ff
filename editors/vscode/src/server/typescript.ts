/** VS Code's own TypeScript support is silent about clean files and those with no tab, so it is asked. */

import * as vscode from "vscode";

interface Place {
  line: number;
  offset: number;
}

interface Finding {
  start: Place;
  end: Place;
  text: string;
  category: string;
}

export function isTypeScript({ languageId }: vscode.TextDocument): boolean {
  return /^(java|type)script(react)?$/.test(languageId);
}

/** Undefined if it is switched off, or does not answer. */
export async function pullFromTypeScript(
  document: vscode.TextDocument,
): Promise<vscode.Diagnostic[] | undefined> {
  const language = document.languageId.replace("react", "");
  if (vscode.workspace.getConfiguration(language, document).get("validate.enable") === false)
    return undefined;
  const ask = async (request: string) => {
    const answer = await vscode.commands.executeCommand<{ body?: Finding[] } | undefined>(
      "typescript.tsserverRequest",
      request,
      { file: document.uri },
    );
    return answer?.body;
  };
  try {
    await vscode.extensions.getExtension("vscode.typescript-language-features")?.activate();
    const [syntax, meaning] = [await ask("syntacticDiagnosticsSync"), await ask("semanticDiagnosticsSync")];
    return syntax && meaning && [...syntax, ...meaning].map(toDiagnostic);
  } catch {
    return undefined;
  }
}

function toDiagnostic({ start, end, text, category }: Finding): vscode.Diagnostic {
  const range = new vscode.Range(start.line - 1, start.offset - 1, end.line - 1, end.offset - 1);
  const { Error: error, Warning: warning, Hint: hint } = vscode.DiagnosticSeverity;
  const severity = category === "error" ? error : category === "warning" ? warning : hint;
  return Object.assign(new vscode.Diagnostic(range, text, severity), { source: "ts" });
}
