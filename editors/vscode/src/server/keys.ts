/** API keys live in SecretStorage, and reach the server through its environment. */

import * as vscode from "vscode";

/** A vendor's key never goes to another address, so `ghostline.baseUrl` has one of its own. */
export const OWN_SERVER_KEY = "GHOSTLINE_OWN_SERVER_KEY";

const SERVICES = [
  { label: "Anthropic", variable: "ANTHROPIC_API_KEY" },
  { label: "OpenAI", variable: "OPENAI_API_KEY" },
  { label: "Your own server", description: "or a gateway", variable: OWN_SERVER_KEY },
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
  const settings = vscode.workspace.getConfiguration("ghostline");
  const isOwn = service.variable === OWN_SERVER_KEY;
  const address = isOwn ? await askForAddress(settings.inspect<string>("baseUrl")?.globalValue) : undefined;
  if (isOwn && !address) return false;
  const typed = await vscode.window.showInputBox({
    title: `API key: ${service.label}`,
    prompt: "It is kept in VS Code's secret storage. Leave it empty to remove it.",
    password: true,
    ignoreFocusOut: true,
  });
  if (typed === undefined) return false;
  const key = typed.trim();
  await (key ? secrets.store(service.variable, key) : secrets.delete(service.variable));
  if (address) await settings.update("baseUrl", address.trim(), vscode.ConfigurationTarget.Global);
  return true;
}

function askForAddress(value: string | undefined): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "The server's address",
    value,
    placeHolder: "http://localhost:8080/v1",
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^https?:\/\/\S+$/.test(text.trim()) ? "" : "Begin it with http:// or https://",
  });
}
