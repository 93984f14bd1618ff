/** The reviews that wait for the user, and the commands that decide them. */

import * as vscode from "vscode";
import type { Review } from "../protocol";
import type { Server } from "../server/server";
import type { Decisions } from "./decisions";
import { Diff, SCHEME } from "./diff";

export class Reviews {
  readonly changed = new vscode.EventEmitter<void>();
  private readonly diffs = new Map<string, Diff>();
  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  /** Tabs open and close in order, so that a review never lands in a group that is going away. */
  private layout = Promise.resolve();

  constructor(private readonly server: Server) {
    server.reviews.event((review) => this.add(review));
    server.closed.event((id) => this.remove(id));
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
      vscode.window.onDidChangeTextEditorSelection((change) => this.followCursor(change)),
    );
  }

  get pending(): Decisions[] {
    return [...this.diffs.values()].map((diff) => diff.decisions);
  }

  /** Bring back a review, by default the oldest, and give it the keyboard. */
  focus(id?: string): void {
    const diff = id === undefined ? this.target() : this.diffs.get(id);
    if (diff) this.arrange(() => diff.show(true));
  }

  /** `place` is a document of the review, or its id. Without one, the review in front of the user is meant. */
  decide(accepted: boolean, place?: vscode.Uri | string, index?: number): void {
    this.update(this.target(place), (decisions) =>
      decisions.decide(typeof index === "number" ? index : decisions.current, accepted),
    );
  }

  async rejectWithReason(place?: vscode.Uri, index?: number): Promise<void> {
    const diff = this.target(place);
    if (!diff) return;
    const hunk = typeof index === "number" ? index : diff.decisions.current;
    const reason = await vscode.window.showInputBox({
      title: "Why not this change?",
      prompt: "The model reads your answer.",
      ignoreFocusOut: true,
    });
    if (reason !== undefined) this.update(diff, (decisions) => decisions.decide(hunk, false, reason));
  }

  decideAll(accepted: boolean, place?: vscode.Uri | string, rest = false): void {
    this.update(this.target(place), (decisions) => decisions.decideRest(accepted), rest);
  }

  step(direction: 1 | -1): void {
    this.update(this.target(), (decisions) => decisions.step(direction));
  }

  takeBack(place?: vscode.Uri): void {
    this.update(this.target(place), (decisions) => decisions.takeBack());
  }

  private add(review: Review): void {
    const diff = new Diff(review);
    this.diffs.set(review.id, diff);
    this.announce();
    this.arrange(() => diff.show(false));
  }

  private remove(id: string): void {
    const diff = this.diffs.get(id);
    if (!diff) return;
    this.diffs.delete(id);
    this.announce();
    this.arrange(() => diff.close());
  }

  private update(diff: Diff | undefined, change: (decisions: Decisions) => void, rest = false): void {
    if (!diff || !this.diffs.has(diff.review.id)) return;
    change(diff.decisions);
    if (diff.decisions.complete) {
      void this.server.answer({ ...diff.decisions.answer(), rest });
      this.remove(diff.review.id);
      return;
    }
    this.textChanged.fire(diff.before);
    this.textChanged.fire(diff.after);
    this.announce();
    diff.mark(true);
  }

  private followCursor({ textEditor, kind }: vscode.TextEditorSelectionChangeEvent): void {
    const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
    const diff = this.showing(textEditor.document.uri);
    if (diff?.after.query !== textEditor.document.uri.query || (kind !== Keyboard && kind !== Mouse)) return;
    diff.decisions.goNear(textEditor.selection.active.line);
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
