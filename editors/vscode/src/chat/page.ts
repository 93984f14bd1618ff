/** The chat's webview, which VS Code makes when it is first shown and may remake at any time. */

import * as vscode from "vscode";
import type { FromPage, ToPage } from "./messages";

const VIEW = "ghostline.ui.panel";

export class Page {
  readonly messages = new vscode.EventEmitter<FromPage>();
  private view: vscode.WebviewView | undefined;
  private loaded = false;
  private opening = false;
  private readonly whenLoaded: ToPage[] = [];

  constructor(private readonly extension: vscode.Uri) {}

  register(): vscode.Disposable {
    return vscode.window.registerWebviewViewProvider(
      VIEW,
      { resolveWebviewView: (view) => this.attach(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    );
  }

  get visible(): boolean {
    return this.opening || (this.view?.visible ?? false);
  }

  /** Dropped while there is no page: a new one is told everything when it says `ready`. */
  post(message: ToPage): void {
    if (this.loaded) void this.view?.webview.postMessage(message);
  }

  label(title: string, waiting: number): void {
    if (!this.view) return;
    this.view.description = title;
    this.view.badge = { value: waiting, tooltip: "Waiting for you" };
  }

  /** Show the chat and leave the keyboard where it is. */
  async reveal(): Promise<void> {
    if (this.visible) return;
    this.opening = true;
    await vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
    this.opening = this.view === undefined;
  }

  /** A page in view takes the keyboard itself. VS Code's command loses the keys of the next 50 ms. */
  async focus(on: "input" | "question"): Promise<void> {
    if (!this.loaded || !this.view?.visible) await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.deliver({ type: "focus", on });
  }

  /** Put text into the input. */
  async giveBack(text: string): Promise<void> {
    await this.reveal();
    this.deliver({ type: "unsent", text });
  }

  async hide(): Promise<void> {
    if (this.view?.visible) await vscode.commands.executeCommand("workbench.action.closeSidebar");
  }

  private deliver(message: ToPage): void {
    if (this.loaded) this.post(message);
    else this.whenLoaded.push(message);
  }

  private attach(view: vscode.WebviewView): void {
    const assets = vscode.Uri.joinPath(this.extension, "dist");
    this.view = view;
    this.opening = false;
    view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    view.webview.html = html(view.webview.asWebviewUri(assets), view.webview.cspSource);
    view.webview.onDidReceiveMessage((message: FromPage) => this.receive(message));
    view.onDidDispose(() => {
      this.view = undefined;
      this.loaded = false;
    });
  }

  private receive(message: FromPage): void {
    this.loaded = true;
    if (message.type === "focusRefused") void vscode.commands.executeCommand(`${VIEW}.focus`);
    this.messages.fire(message);
    for (const waiting of this.whenLoaded.splice(0)) this.post(waiting);
  }
}

/** The policy allows our own files and nothing else: no image, no frame, no request. */
function html(assets: vscode.Uri, source: string): string {
  const policy = `default-src 'none'; script-src ${source}; style-src ${source}; font-src ${source}`;
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${assets}/chat.css">
  </head>
  <body><script src="${assets}/chat.js"></script></body>
</html>`;
}
