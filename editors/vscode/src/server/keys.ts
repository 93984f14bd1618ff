/** API keys live in SecretStorage, and reach the server through its environment. */

import * as vscode from "vscode";

const SERVICES = [
  { label: "Anthropic", variable: "ANTHROPIC_API_KEY" },
  { label: "OpenAI", description: "or a compatible server", variable: "OPENAI_API_KEY" },
];

export async function storedKeys(secrets: vscode.SecretStorage): Promise<Record<string, string>> {
  const keys: Record<string, string> = {};
  for (const { variable } of SERVICES) {
    const key = await secrets.get(variable);
    if (key) keys[variable] = key;
  }
  return keys;
}

/** Returns whether a key changed. */
export async function askForKey(secrets: vscode.SecretStorage): Promise<boolean> {
  const service = await vscode.window.showQuickPick(SERVICES, { title: "Whose API key?" });
  if (!service) return false;
  const typed = await vscode.window.showInputBox({
    title: `${service.label} API key`,
    prompt: "It is kept in VS Code's secret storage. Leave it empty to remove it.",
    password: true,
    ignoreFocusOut: true,
  });
  if (typed === undefined) return false;
  const key = typed.trim();
  await (key ? secrets.store(service.variable, key) : secrets.delete(service.variable));
  return true;
}
