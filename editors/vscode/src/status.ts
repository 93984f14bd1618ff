import * as vscode from "vscode";
import { withoutIcons } from "./plain";
import type { Server } from "./server/server";

/** The status bar's item. A click goes to whatever needs the user most. */
export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  item.name = "Ghostline";

  function draw(icon: string, text: string, command: string, tooltip: string, colour?: string): void {
    item.text = `$(${icon}) Ghostline: ${withoutIcons(text)}`;
    item.command = `ghostline.ui.${command}`;
    item.tooltip = tooltip;
    item.backgroundColor = colour ? new vscode.ThemeColor(`statusBarItem.${colour}Background`) : undefined;
    item.show();
  }

  function update(): void {
    const { status, problem } = server;
    void vscode.commands.executeCommand("setContext", "ghostline.waiting", Boolean(status?.pending));
    if (problem) draw("error", "stopped", "restart", `${problem}\nClick to restart.`, "error");
    else if (!status) draw("loading~spin", "starting", "log", "Show the log");
    else if (status.pending) draw("bell-dot", status.text, "showPending", "Go to what is waiting", "warning");
    else if (status.model === null && !status.hunks && !status.running)
      draw("sparkle", status.text, "setup", "Set up a model");
    else if (status.hunks)
      draw(
        status.running ? "loading~spin" : "sparkle",
        status.text,
        "changedFiles",
        "List the files to review",
      );
    else draw(status.running ? "loading~spin" : "sparkle", status.text, "chat", "Open Ghostline's chat");
  }

  return vscode.Disposable.from(item, server.changed.event(update));
}
