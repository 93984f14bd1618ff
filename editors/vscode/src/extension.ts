/** Wires the parts together and names the commands. The server owns the other `ghostline.*` names. */

import * as vscode from "vscode";
import { Chat } from "./chat/chat";
import { Page } from "./chat/page";
import { Guard } from "./guard";
import { Hunks } from "./hunks/hunks";
import { showMarks } from "./hunks/marks";
import { Pending } from "./hunks/pending";
import { Questions } from "./questions";
import { reviewCommands } from "./review/commands";
import { Reviews } from "./review/reviews";
import { askForKey } from "./server/keys";
import { Server } from "./server/server";
import { openSettings } from "./server/settings";
import { showStatus } from "./status";
import { followCompletion } from "./suggestions/completion";
import { NextEdit } from "./suggestions/nextEdit";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context.secrets);
  const page = new Page(context.extensionUri);
  const guard = new Guard();
  const questions = new Questions(server, guard);
  const reviews = new Reviews(server, guard);
  const pending = new Pending(server);
  const nextEdit = new NextEdit(server);
  const hunks = new Hunks(server, pending);
  const chat = new Chat(server, page, questions, reviews, pending, guard, context.workspaceState);

  const commands: Record<string, Parameters<typeof vscode.commands.registerCommand>[1]> = {
    chat: () => page.focus("input"),
    quickEdit: () => chat.quickEdit(),
    stop: () => chat.stop(),
    newChat: () => Promise.all([chat.ask("/new"), page.focus("input")]),
    sessions: () => chat.ask("/sessions"),
    branches: () => chat.ask("/branches"),
    back: () => chat.ask("/back"),
    fork: () => chat.ask("/fork"),
    renameChat: () => chat.ask("/rename"),
    exportChat: () => chat.ask("/export"),
    deleteChat: () => chat.ask("/delete"),
    model: () => chat.ask("/model"),
    mode: () => chat.ask("/mode"),
    approval: () => chat.ask("/approval"),
    undo: () => chat.ask("/undo"),
    redo: () => chat.ask("/redo"),
    retry: () => chat.ask("/retry"),
    stopJob: () => chat.ask("/jobs stop"),
    reviewRun: () => chat.ask("/review"),
    menu: () => chat.ask("/menu"),
    showPending: (id) => {
      guard.lower(); // whoever goes to a question means that one
      if (reviews.cards.length > 0) return reviews.focus(id);
      return questions.cards.size === 0 && pending.files.length > 0 ? hunks.step(1) : page.focus("question");
    },
    finish: () => chat.finish(),
    pauseCompletion: () => server.execute("ghostline.completion.pause", {}),
    goToNextEdit: () => nextEdit.go(),
    takeNextEdit: () => nextEdit.take(),
    dismissNextEdit: () => nextEdit.dismiss(),
    ...reviewCommands(reviews, hunks),
    setup: () => chat.ask("/setup"),
    setKey: async () => (await askForKey(context.secrets)) && server.restart(),
    settings: () => openSettings(context.extension.id),
    restart: () => server.restart(),
    log: () => server.log.show(),
  };

  context.subscriptions.push(
    server.log,
    showStatus(server),
    showMarks(pending),
    followCompletion(server),
    nextEdit.register(),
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
