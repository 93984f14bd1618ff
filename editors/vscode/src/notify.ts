import * as vscode from "vscode";
import { withoutLinks } from "./plain";
import type { NoticeItem } from "./protocol";

/** Show a notification, which never takes focus. `actions` maps its buttons to what they do. */
export function notify(
  level: NoticeItem["level"],
  text: string,
  actions: Record<string, () => unknown> = {},
): void {
  const show: (text: string, ...buttons: string[]) => Thenable<string | undefined> = {
    info: vscode.window.showInformationMessage,
    warning: vscode.window.showWarningMessage,
    error: vscode.window.showErrorMessage,
  }[level];
  void show(withoutLinks(text), ...Object.keys(actions)).then((button) => button && actions[button]?.());
}
