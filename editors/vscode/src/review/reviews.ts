/** The reviews that wait for the user, and the commands that decide them. */

import * as vscode from "vscode";
import type { ReviewCard } from "../chat/messages";
import type { Guard } from "../guard";
import type { Commands, DecidedParams, ReviewParams } from "../protocol";
import type { Server } from "../server/server";
import { Diff, SCHEME } from "./diff";

type Decision = Omit<Commands["ghostline.decide"], "id">;
type Verdict = "accept" | "reject";

const NEXT_STEP_MS = 5000;

export class Reviews {
  readonly changed = new vscode.EventEmitter<void>();
  private readonly diffs = new Map<string, Diff>();
  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  /** Tabs open and close in order, so that a review never lands in a group that is going away. */
  private layout = Promise.resolve();
  /** Decisions go one at a time, since each moves the mark that the next key acts on. */
  private sending: Promise<unknown> = Promise.resolve();
  /** The user was in a review that has more edits to come, and has not typed or moved the cursor since. */
  private stepping?: { runId: ReviewParams["runId"]; at: number };

  constructor(
    private readonly server: Server,
    private readonly guard: Guard,
  ) {
    server.on("ghostline/review", (review) => this.add(review));
    server.on("ghostline/decided", (decided) => this.update(decided));
    server.on("ghostline/owner", (change) => {
      Object.assign(this.diffs.get(change.id)?.review ?? {}, change);
      this.changed.fire();
    });
    server.on("ghostline/closed", ({ id }) => this.remove(id));
    server.ended.event(() => {
      for (const id of this.diffs.keys()) this.remove(id);
    });
  }

  register(): vscode.Disposable {
    return vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.textChanged.event,
        provideTextDocumentContent: (uri) => this.showing(uri)?.text(uri) ?? "",
      }),
      vscode.languages.registerCodeLensProvider(
        { scheme: SCHEME },
        {
          onDidChangeCodeLenses: this.changed.event,
          provideCodeLenses: (document) => this.showing(document.uri)?.lenses(document),
        },
      ),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.showing(document.uri)?.mark(true)),
      vscode.window.onDidChangeVisibleTextEditors(() => {
        for (const diff of this.diffs.values()) diff.mark(false);
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.changed.fire()), // the lenses name the keys
      vscode.window.onDidChangeTextEditorSelection((change) => this.followCursor(change)),
    );
  }

  get cards(): ReviewCard[] {
    return [...this.diffs.values()].map(({ review: { id, title, applied, owner, actions }, open }) => {
      return { id, title, applied, owner, actions, undecided: open.length };
    });
  }

  /** Bring back a review, by default the oldest, and give it the keyboard. */
  focus(id?: string): void {
    const diff = id === undefined ? this.target() : this.diffs.get(id);
    if (diff) this.arrange(() => diff.show(true));
  }

  /** `place` is a document of the review, or its id. Without one, the review in front of the user is meant. */
  decide(verdict: Verdict, place?: vscode.Uri | string, index?: number): void {
    if (this.guard.raised) return;
    this.send(this.target(place), (diff) => ({
      verdict,
      hunk: typeof index === "number" ? index : diff.current,
    }));
  }

  async rejectWithReason(place?: vscode.Uri | string, index?: number): Promise<void> {
    const diff = this.target(place);
    if (!diff) return;
    const hunk = typeof index === "number" ? index : diff.current;
    const reason = await vscode.window.showInputBox({
      title: "Why not this change?",
      prompt: "The model reads your answer.",
      ignoreFocusOut: true,
    });
    if (reason !== undefined) this.send(diff, () => ({ verdict: "reject", hunk, reason }));
  }

  decideAll(verdict: Verdict, place?: vscode.Uri | string, rest = false): void {
    if (!this.guard.raised) this.send(this.target(place), () => ({ verdict, rest }));
  }

  step(direction: 1 | -1): void {
    const diff = this.target();
    diff?.step(direction);
    diff?.mark(true);
    this.announce();
  }

  takeBack(place?: vscode.Uri | string): void {
    this.send(this.target(place), () => ({ verdict: "reopen" }));
  }

  private send(diff: Diff | undefined, decision: (diff: Diff) => Decision): void {
    this.sending = this.sending.then(() => {
      if (!diff || !this.diffs.has(diff.review.id)) return;
      return this.server.execute("ghostline.decide", { id: diff.review.id, ...decision(diff) });
    });
  }

  private add(review: ReviewParams): void {
    const diff = new Diff(review);
    this.diffs.set(review.id, diff);
    this.guard.raise();
    this.announce();
    const { stepping } = this;
    const isNext = stepping && stepping.runId === review.runId && Date.now() - stepping.at < NEXT_STEP_MS;
    this.arrange(async () => {
      await diff.show(isNext || review.applied); // the user asked for that of a finished run
      if (isNext) this.guard.raise(); // opening can take longer than the guard lasts
    });
  }

  private remove(id: string): void {
    const diff = this.diffs.get(id);
    if (!diff) return;
    this.diffs.delete(id);
    const { runId, options } = diff.review;
    const goesOn = diff.focused && options.some(({ kind }) => kind === "all");
    this.stepping = goesOn ? { runId, at: Date.now() } : undefined;
    this.guard.raise(); // the keys now act on the next review
    this.announce();
    this.arrange(() => diff.close());
  }

  private update(decided: DecidedParams): void {
    const diff = this.diffs.get(decided.id);
    if (!diff) return;
    diff.decided = decided;
    diff.current = decided.next;
    this.textChanged.fire(diff.before);
    this.textChanged.fire(diff.after);
    this.announce();
    diff.mark(true);
  }

  private followCursor({ textEditor, kind }: vscode.TextEditorSelectionChangeEvent): void {
    const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
    if (kind !== Keyboard && kind !== Mouse) return;
    this.stepping = undefined;
    const diff = this.showing(textEditor.document.uri);
    if (diff?.after.query !== textEditor.document.uri.query) return;
    diff.goNear(textEditor.selection.active.line);
    diff.mark(false);
    this.announce();
  }

  private target(place?: vscode.Uri | string): Diff | undefined {
    if (place) return typeof place === "string" ? this.diffs.get(place) : this.showing(place);
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    const editors = activeTextEditor ? [activeTextEditor, ...visibleTextEditors] : visibleTextEditors;
    const visible = editors.map(({ document }) => this.showing(document.uri)).find(Boolean);
    return visible ?? [...this.diffs.values()][0];
  }

  private showing(uri: vscode.Uri): Diff | undefined {
    return [...this.diffs.values()].find((diff) => diff.shows(uri));
  }

  private arrange(step: () => Promise<void>): void {
    this.layout = this.layout.then(step).catch((error: Error) => this.server.log.error(error));
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "ghostline.reviewing", this.diffs.size > 0);
    this.changed.fire();
  }
}
