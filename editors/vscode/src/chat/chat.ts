/** The conversation: relays between the server and the chat's page, and speaks up when that is hidden. */

import * as vscode from "vscode";
import type { Guard } from "../guard";
import type { Pending } from "../hunks/pending";
import { notify } from "../notify";
import type { Action, Change, Commands, Completion, Item, QuestionParams } from "../protocol";
import type { Questions } from "../questions";
import type { Reviews } from "../review/reviews";
import type { Server } from "../server/server";
import { Context } from "./context";
import { describeSelection, findFile, openFile, workingEditor } from "./files";
import type { FromPage } from "./messages";
import type { Page } from "./page";

const SESSION = "session";

export class Chat {
  private sessionId: string | null;
  private readonly context: Context;
  private session = { title: "", usage: "", running: false };
  private unsentEdit = "";
  /** The user has given a slash command, so another session is one that they want to see. */
  private commanded = false;
  private isQuickEdit = false;

  constructor(
    private readonly server: Server,
    private readonly page: Page,
    private readonly questions: Questions,
    private readonly reviews: Reviews,
    private readonly pending: Pending,
    private readonly guard: Guard,
    private readonly memory: vscode.Memento,
  ) {
    this.sessionId = memory.get(SESSION, null);
    this.context = new Context(server);
    server.on("ghostline/transcript", (change) => this.relay(change));
    server.started.event(() => this.redraw());
    questions.cardAdded.event((question) => this.announce(question));
    page.messages.event((message) => this.receive(message));
    for (const source of [server, questions, reviews, pending, guard, this.context])
      source.changed.event(() => this.update());
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(() => this.update()),
      vscode.window.onDidChangeTextEditorSelection(() => this.update()),
    );
  }

  /** Send a request or a slash command. Returns whether the server took it. */
  async ask(
    prompt: string,
    options: Partial<Commands["ghostline.ask"]> = {},
    editor = workingEditor(),
    command: "ghostline.ask" | "ghostline.send" = "ghostline.ask",
  ) {
    const place = this.context.place(editor);
    const { sessionId } = this;
    this.commanded = prompt.startsWith("/");
    const result = await this.server.execute(command, { prompt, sessionId, ...place, ...options });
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

  finish(): Promise<unknown> {
    const uri = workingEditor()?.document.uri.toString() ?? null;
    return this.server.execute("ghostline.finish", { uri, sessionId: this.sessionId });
  }

  async stop(): Promise<void> {
    const sessionId = this.session.running ? this.sessionId : undefined;
    await this.server.execute("ghostline.cancel", { sessionId });
  }

  /** Have the server send the whole transcript, for a new page or from a new process. */
  private async redraw(): Promise<void> {
    const { sessionId } = this;
    if (!sessionId || this.server.problem) return;
    const resumed = await this.server.execute("ghostline.session.resume", { sessionId });
    // It was deleted meanwhile.
    if (!resumed && this.server.status && sessionId === this.sessionId) this.show(null);
  }

  /** Remembered, so that a reload of the window goes on with it. */
  private show(sessionId: string | null): void {
    this.sessionId = sessionId;
    void this.memory.update(SESSION, sessionId);
  }

  private relay(change: Change): void {
    if (change.op === "draft") return void this.page.giveBack(change.text);
    if (change.op === "leave") return void this.page.hide();
    this.page.post({ type: "transcript", change });
    if (change.op === "reset") {
      this.show(change.sessionId);
      if (this.commanded) void this.page.reveal();
      this.commanded = false;
    } else if (change.op === "add" && !change.item.parent) {
      if (change.item.kind === "prompt") this.isQuickEdit = change.item.mode === "edit";
      if (!this.page.visible) this.alert(change.item);
    } else if (change.op === "state") {
      this.session = change;
      this.update();
    }
  }

  private alert(item: Item): void {
    const open = { "Open Chat": () => this.page.focus("input") };
    if (item.kind === "prompt" && !this.isQuickEdit) void this.page.reveal();
    else if (item.kind === "notice") notify(item.level, item.text, this.buttons(item.actions));
    else if (item.kind === "summary" && item.alert) {
      const ways = item.actions.filter(({ kind }) => ["setup", "retry", "continue"].includes(kind));
      notify(item.level, item.alert, { ...this.buttons(ways), ...open });
    } else if (item.kind === "summary" && item.status === "done" && !this.isQuickEdit) {
      const [first, ...others] = item.changed;
      const files = others.length > 0 ? `${item.changed.length} files` : first;
      const review = () => vscode.commands.executeCommand("ghostline.ui.showPending");
      const buttons = this.pending.files.length > 0 ? { Review: review, ...open } : open;
      notify("info", files ? `Done. Changed ${files}.` : "Done.", buttons);
    }
  }

  private buttons(actions: Action[]): Record<string, () => unknown> {
    return Object.fromEntries(actions.map((action) => [action.label, () => this.server.act(action)]));
  }

  private announce(question: QuestionParams): void {
    const { id, kind, runId, owner, title, detail } = question;
    if (kind !== "approval" && !runId) {
      void this.page.focus("question");
    } else if (!this.page.visible) {
      // What has more to read than a notification can hold is decided in the chat.
      const options = question.options.filter(({ kind }) => !detail && ["allow", "reject"].includes(kind));
      // A click closes a notification, so one that came too early brings it back.
      const answer = (option: string) => () =>
        this.questions.answer({ id, option }) || this.announce(question);
      notify("warning", owner ? `${owner}: ${title}` : title, {
        Show: () => this.page.focus("question"),
        ...Object.fromEntries(options.map((option) => [option.label, answer(option.id)])),
      });
    }
  }

  private update(): void {
    const { status, problem } = this.server;
    this.page.label(this.session.title, status?.pending ?? 0);
    this.page.post({
      type: "state",
      state: {
        status,
        problem,
        running: this.session.running && Boolean(status),
        usage: this.session.usage,
        context: this.context.describe(),
        questions: [...this.questions.cards.values()],
        reviews: this.reviews.cards,
        files: this.pending.files,
        guarded: this.guard.raised,
      },
    });
  }

  private async receive(message: FromPage): Promise<unknown> {
    switch (message.type) {
      case "ready":
        this.update();
        return this.redraw();
      case "warn":
        return notify("warning", message.text);
      case "focused":
        if (message.focused) this.context.recheck();
        return vscode.commands.executeCommand("setContext", "ghostline.chatFocused", message.focused);
      case "ask": {
        const { text, queue, images } = message;
        const sent = await this.ask(text, { queue, images }, workingEditor(), "ghostline.send");
        return sent || this.page.post({ type: "unsent", text, images });
      }
      case "complete": {
        if (this.server.problem) return;
        const items = (await this.server.execute("ghostline.complete", { text: message.text })) as
          | Completion[]
          | undefined;
        return this.page.post({ type: "completions", text: message.text, items: items ?? [] });
      }
      case "answer":
        return this.questions.answer(message.answer);
      case "action":
        return this.server.act(message.action);
      case "command":
        return vscode.commands.executeCommand(`ghostline.ui.${message.command}`, message.place);
      case "find": {
        const files = await Promise.all(message.paths.map(findFile));
        return this.page.post({ type: "found", paths: message.paths.filter((_, index) => files[index]) });
      }
      case "open":
        return openFile(message.path, message.line);
    }
  }
}
