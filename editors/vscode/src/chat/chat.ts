/** The conversation: relays between the server and the chat's page, and speaks up when that is hidden. */

import * as vscode from "vscode";
import { notify } from "../notify";
import type { AgentEvent, Completion, Question } from "../protocol";
import type { Questions } from "../questions";
import type { Reviews } from "../review/reviews";
import type { Server } from "../server/server";
import { describeSelection, findFile, openFile, workingEditor } from "./files";
import { History } from "./history";
import type { FromPage } from "./messages";
import type { Page } from "./page";

export class Chat {
  private readonly history = new History();
  private unsentEdit = "";

  constructor(
    private readonly server: Server,
    private readonly page: Page,
    private readonly questions: Questions,
    private readonly reviews: Reviews,
  ) {
    server.events.event((event) => this.draw(event));
    server.ended.event(() => {
      this.history.running = false;
    });
    questions.cardAdded.event((question) => this.announce(question));
    page.messages.event((message) => this.receive(message));
    for (const source of [server, questions, reviews]) source.changed.event(() => this.update());
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(() => this.update()),
      vscode.window.onDidChangeTextEditorSelection(() => this.update()),
    );
  }

  /** Send a request or a slash command. Returns whether the server took it. */
  async ask(prompt: string, options: { mode?: string; queue?: boolean } = {}, editor = workingEditor()) {
    const place = editor && {
      uri: editor.document.uri.toString(),
      range: { start: editor.selection.start, end: editor.selection.end },
    };
    const sessionId = this.history.sessionId ?? undefined;
    const result = await this.server.execute("ghostline.ask", { prompt, sessionId, ...place, ...options });
    return result !== undefined;
  }

  async quickEdit(): Promise<void> {
    const editor = workingEditor();
    if (!editor) return notify("info", "Open a file, and select what Ghostline should change.");
    const prompt = await vscode.window.showInputBox({
      title: `Edit ${describeSelection(editor)}`,
      placeHolder: "What should change?",
      value: this.unsentEdit,
      ignoreFocusOut: true,
    });
    if (prompt?.trim()) this.unsentEdit = (await this.ask(prompt, { mode: "edit" }, editor)) ? "" : prompt;
  }

  async stop(): Promise<void> {
    const sessionId = this.history.running ? this.history.sessionId : undefined;
    await this.server.execute("ghostline.cancel", { sessionId });
  }

  private draw(event: AgentEvent): void {
    if (!this.history.add(event)) return;
    this.page.post({ type: "events", events: [event] });
    if (["session", "prompt", "done"].includes(event.type)) this.update();
    if (this.page.visible || event.parent !== null) return;
    if (event.type === "prompt" && event.mode !== "edit") void this.page.reveal();
    else if (event.type === "notice") notify(event.level, event.text);
    else if (event.type === "done") {
      const open = { "Open Chat": () => this.page.focus("input") };
      if (event.status === "failed") notify("error", event.line, open);
      else if (event.status === "limit" || event.unsaved.length > 0) notify("warning", event.line, open);
      else if (event.changed.length === 0 && event.text) notify("info", event.text, open);
    }
  }

  private announce(question: Question): void {
    if (question.kind !== "approval") {
      void this.page.focus("question");
    } else if (!this.page.visible) {
      // What has more to read than a notification can hold is decided in the chat.
      const choices = question.detail ? [] : question.choices.slice(0, 2);
      const answer = (choice: string) => () => this.questions.answer({ id: question.id, choice });
      notify("warning", question.title, {
        Show: () => this.page.focus("question"),
        ...Object.fromEntries(choices.map((choice) => [choice, answer(choice)])),
      });
    }
  }

  private update(): void {
    const { status, problem } = this.server;
    const [opening] = this.history.events;
    const editor = workingEditor();
    this.page.label(opening?.type === "session" ? opening.title : "", status?.pending ?? 0);
    this.page.post({
      type: "state",
      state: {
        status,
        problem,
        running: this.history.running && Boolean(status?.running),
        context: editor ? describeSelection(editor) : "",
        questions: this.questions.cards,
        reviews: this.reviews.pending.map(({ review: { id, title, applied }, open }) => ({
          id,
          title,
          applied,
          undecided: open.length,
        })),
      },
    });
  }

  private async receive(message: FromPage): Promise<unknown> {
    switch (message.type) {
      case "ready":
        this.page.post({ type: "events", events: this.history.events });
        return this.update();
      case "focused":
        return vscode.commands.executeCommand("setContext", "ghostline.chatFocused", message.focused);
      case "ask": {
        const sent = await this.ask(message.text, { queue: message.queue });
        return sent || this.page.post({ type: "unsent", text: message.text });
      }
      case "complete": {
        if (this.server.problem) return;
        const items = await this.server.execute<Completion[]>("ghostline.complete", { text: message.text });
        return this.page.post({ type: "completions", text: message.text, items: items ?? [] });
      }
      case "answer":
        return this.questions.answer(message.answer);
      case "action":
        return vscode.commands.executeCommand(`ghostline.ui.${message.action}`, message.id);
      case "find": {
        const files = await Promise.all(message.paths.map(findFile));
        return this.page.post({ type: "found", paths: message.paths.filter((_, index) => files[index]) });
      }
      case "open":
        return openFile(message.path, message.line);
    }
  }
}
