/** The server's questions. Short ones that the user asked for use the quick input; the rest are cards in the chat. */

import * as vscode from "vscode";
import { withoutIcons } from "./plain";
import type { Answer, Question } from "./protocol";
import type { Server } from "./server/server";

export class Questions {
  readonly changed = new vscode.EventEmitter<void>();
  readonly cardAdded = new vscode.EventEmitter<Question>();
  private readonly open = new Map<string, { question: Question; input?: vscode.CancellationTokenSource }>();

  constructor(private readonly server: Server) {
    server.questions.event((question) => this.add(question));
    server.closed.event((id) => this.remove(id));
    server.ended.event(() => {
      for (const id of this.open.keys()) this.remove(id);
    });
  }

  get cards(): Question[] {
    return [...this.open.values()].filter(({ input }) => !input).map(({ question }) => question);
  }

  answer(answer: Answer): void {
    if (!this.open.has(answer.id)) return;
    this.remove(answer.id);
    void this.server.answer(answer);
  }

  private async add(question: Question): Promise<void> {
    if (question.kind === "approval" || question.detail.includes("\n")) {
      this.open.set(question.id, { question });
      this.changed.fire();
      this.cardAdded.fire(question);
    } else {
      const input = new vscode.CancellationTokenSource();
      this.open.set(question.id, { question, input });
      this.answer(await quickInput(question, input.token));
    }
  }

  private remove(id: string): void {
    this.open.get(id)?.input?.cancel();
    if (this.open.delete(id)) this.changed.fire();
  }
}

async function quickInput(question: Question, withdrawn: vscode.CancellationToken): Promise<Answer> {
  const { id, title, detail } = question;
  if (question.kind === "text") {
    const text = await vscode.window.showInputBox({ title, value: detail, ignoreFocusOut: true }, withdrawn);
    return { id, text };
  }
  const items = question.choices.map((choice) => ({ label: withoutIcons(choice), choice }));
  const picked = await vscode.window.showQuickPick(items, { title, placeHolder: detail }, withdrawn);
  return { id, choice: picked?.choice };
}
