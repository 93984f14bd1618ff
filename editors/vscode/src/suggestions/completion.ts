/** VS Code draws inline completions by itself. This turns on the key for a line, and tells of an outage. */

import * as vscode from "vscode";
import { notify } from "../notify";
import type { Server } from "../server/server";

export function followCompletion(server: Server): vscode.Disposable {
  let problem = "";
  return server.changed.event(() => {
    void vscode.commands.executeCommand("setContext", "ghostline.completes", server.completes);
    const now = server.status?.completionProblem ?? "";
    if (now && now !== problem) notify("warning", now);
    problem = now;
  });
}
