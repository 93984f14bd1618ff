/** The server's questions. Short ones that the user asked for use the quick input; the rest are cards in the chat. */

import * as vscode from "vscode";
import type { Answer } from "./chat/messages";
import type { Guard } from "./guard";
import { withoutIcons } from "./plain";
import type { QuestionParams } from "./protocol";
import type { Server } from "./server/server";

export class Questions {
  readonly changed = new vscode.EventEmitter<void>();
  readonly cardAdded = new vscode.EventEmitter<QuestionParams>();
  readonly cards = new Map<string, QuestionParams>();
  private readonly inputs = new Map<string, vscode.CancellationTokenSource>();

  constructor(
    private readonly server: Server,
    private readonly guard: Guard,
  ) {
    server.on("ghostline/question", (question) => this.add(question));
    server.on("ghostline/owner", (change) => {
      Object.assign(this.cards.get(change.id) ?? {}, change);
      this.changed.fire();
    });
    server.on("ghostline/closed", ({ id }) => this.remove(id));
    server.ended.event(() => {
      for (const id of [...this.cards.keys(), ...this.inputs.keys()]) this.remove(id);
    });
  }

  /** Answer a card. Returns false if it is too new to be answered. */
  answer(answer: Answer): boolean {
    if (!this.cards.has(answer.id)) return true;
    if (this.guard.raised) return false;
    this.remove(answer.id);
    void this.server.execute("ghostline.answer", answer);
    return true;
  }

  private async add(question: QuestionParams): Promise<void> {
    if (question.kind === "approval" || question.runId || question.detail.includes("\n")) {
      this.cards.set(question.id, question);
      this.guard.raise();
      this.changed.fire();
      this.cardAdded.fire(question);
    } else {
      const input = new vscode.CancellationTokenSource();
      this.inputs.set(question.id, input);
      const answer = await quickInput(question, input.token);
      if (this.inputs.delete(question.id)) await this.server.execute("ghostline.answer", answer);
    }
  }

  private remove(id: string): void {
    this.inputs.get(id)?.cancel();
    this.inputs.delete(id);
    if (!this.cards.delete(id)) return;
    this.guard.raise(); // the next card moves into its place
    this.changed.fire();
  }
}

async function quickInput(question: QuestionParams, withdrawn: vscode.CancellationToken): Promise<Answer> {
  const { id, title, detail } = question;
  if (question.kind === "text") {
    const box = { title, value: detail, password: question.secret, ignoreFocusOut: true };
    const text = await vscode.window.showInputBox(box, withdrawn);
    return { id, text };
  }
  const items = question.options.map((option) => ({
    ...option,
    kind: undefined,
    label: withoutIcons(option.label),
  }));
  const picked = await vscode.window.showQuickPick(items, { title, placeHolder: detail }, withdrawn);
  return { id, option: picked?.id };
}
