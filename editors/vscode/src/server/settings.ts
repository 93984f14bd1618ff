/** The `ghostline` settings. Only the user's own count: a workspace's are never read. */

import * as vscode from "vscode";
import { OWN_SERVER_KEY } from "./keys";

export function serverCommand(): [string, ...string[]] {
  const [program = "ghostline-lsp", ...args] = userValue<string[]>("command") ?? [];
  return [program, ...args];
}

/** Only what the user set, so that VS Code's defaults do not override `config.toml`. */
export function serverSettings(keys: Record<string, string>): Record<string, unknown> {
  const section = userValue<Record<string, unknown>>() ?? {};
  const { command: _, more, ...named } = section;
  const chosen = Object.entries(named).filter(([, value]) => value !== "" && value !== null);
  const key = named.baseUrl && keys[OWN_SERVER_KEY] ? { apiKeyEnv: OWN_SERVER_KEY } : {};
  return { ...key, ...(more as object), ...Object.fromEntries(chosen) };
}

/** They belong to the server's machine, so in a remote window only the Remote tab has them. */
export function openSettings(extensionId: string): Thenable<unknown> {
  const command = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
  return vscode.commands.executeCommand(`workbench.action.${command}`, { query: `@ext:${extensionId}` });
}

function userValue<T>(key?: string): T | undefined {
  return vscode.workspace.getConfiguration().inspect<T>(key ? `ghostline.${key}` : "ghostline")?.globalValue;
}
