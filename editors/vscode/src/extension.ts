/** Wires the parts together and names the commands. The server owns the other `ghostline.*` names. */

import * as vscode from "vscode";
import { Chat } from "./chat/chat";
import { Page } from "./chat/page";
import { Guard } from "./guard";
import { Questions } from "./questions";
import { Reviews } from "./review/reviews";
import { askForKey } from "./server/keys";
import { Server } from "./server/server";
import { showStatus } from "./status";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context.secrets);
  const page = new Page(context.extensionUri);
  const guard = new Guard();
  const questions = new Questions(server, guard);
  const reviews = new Reviews(server, guard);
  const chat = new Chat(server, page, questions, reviews, guard);

  const commands: Record<string, Parameters<typeof vscode.commands.registerCommand>[1]> = {
    chat: () => page.focus("input"),
    quickEdit: () => chat.quickEdit(),
    stop: () => chat.stop(),
    newChat: () => Promise.all([chat.ask("/new"), page.focus("input")]),
    sessions: () => chat.ask("/sessions"),
    model: () => chat.ask("/model"),
    mode: () => chat.ask("/mode"),
    approval: () => chat.ask("/approval"),
    undo: () => chat.ask("/undo"),
    redo: () => chat.ask("/redo"),
    reviewRun: () => chat.ask("/review"),
    menu: () => chat.ask("/menu"),
    showPending: (id) => {
      guard.lower(); // whoever goes to a question means that one
      return reviews.cards.length > 0 ? reviews.focus(id) : page.focus("question");
    },
    accept: (place, index) => reviews.decide("accept", place, index),
    reject: (place, index) => reviews.decide("reject", place, index),
    rejectWithReason: (place, index) => reviews.rejectWithReason(place, index),
    acceptAll: (place) => reviews.decideAll("accept", place),
    rejectAll: (place) => reviews.decideAll("reject", place),
    acceptRest: (place) => reviews.decideAll("accept", place, true),
    nextChange: () => reviews.step(1),
    previousChange: () => reviews.step(-1),
    takeBack: (place) => reviews.takeBack(place),
    setKey: async () => (await askForKey(context.secrets)) && server.restart(),
    settings: () =>
      vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${context.extension.id}`),
    restart: () => server.restart(),
    log: () => server.log.show(),
  };

  context.subscriptions.push(
    server.log,
    showStatus(server),
    page.register(),
    reviews.register(),
    chat.register(),
    vscode.workspace.onDidChangeConfiguration((change) => server.settingsChanged(change)),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`ghostline.ui.${name}`, run),
    ),
  );
  running = server;
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
