/** One LSP connection to one server process. */

import type { ChildProcess } from "node:child_process";
import type * as vscode from "vscode";
import {
  CancellationToken,
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  RevealOutputChannelOn,
} from "vscode-languageclient/node";
import { adoptingLineEnds, FILES, flush, sizeLimit } from "./buffers";

export class Client extends LanguageClient {
  constructor(
    child: ChildProcess,
    log: vscode.LogOutputChannel,
    private readonly settings: () => object,
    completes: () => boolean,
  ) {
    super("ghostline-lsp", "Ghostline", async () => child, {
      documentSelector: FILES,
      outputChannel: log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      // The owner of the process watches it, and tells the user when it ends.
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
      initializationFailedHandler: () => false,
      middleware: {
        ...sizeLimit(),
        // A request sends the whole file first, which a key should not pay for while completion is off.
        provideInlineCompletionItems: (document, position, context, token, next) =>
          completes() ? next(document, position, context, token) : undefined,
        workspace: {
          configuration: ({ items }) =>
            items.map(({ section }) => (section === "ghostline" ? settings() : null)),
          handleApplyEdit: async (params, next) => {
            const result = await adoptingLineEnds(params.edit, async () =>
              next(params, CancellationToken.None),
            );
            await flush(this);
            return result;
          },
        },
      },
    });
  }

  /** Never as `initializationOptions`, where a value would stay in force after the user removed it. */
  sendSettings(): Promise<void> {
    const settings = { ghostline: this.settings() };
    return this.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = {
      ghostline: {
        items: true,
        hunks: true,
        suggestions: true,
        questions: true,
        secrets: true,
        sync: true,
        save: true,
        diagnostics: true,
        relay: true,
      },
    };
  }

  /** Only logs: the library's own notifications name no remedy. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
