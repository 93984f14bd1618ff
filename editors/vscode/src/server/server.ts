/** The server across restarts: starts it, watches it, and passes on what it says. */

import { type ChildProcess, spawn } from "node:child_process";
import { homedir } from "node:os";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { ExecuteCommandRequest, MessageType, ShowMessageNotification } from "vscode-languageclient/node";
import { notify } from "../notify";
import type { Action, Commands, Messages, StatusParams } from "../protocol";
import { relayAutoSave } from "./autosave";
import { serveBuffers } from "./buffers";
import { Client } from "./client";
import { relayDiagnostics } from "./diagnostics";
import { findProgram } from "./executable";
import { storedKeys } from "./keys";
import { relayQuestions } from "./relay";
import { serverCommand, serverSettings } from "./settings";

export class Server {
  readonly started = new vscode.EventEmitter<void>();
  /** The process ended, and with it every run and question. */
  readonly ended = new vscode.EventEmitter<void>();
  /** `status` or `problem` changed. */
  readonly changed = new vscode.EventEmitter<void>();
  readonly log = vscode.window.createOutputChannel("Ghostline", { log: true });
  status: StatusParams | undefined;
  /** Why there is no server, and the remedy. */
  problem: string | undefined;

  private current: { client: Client; child: ChildProcess; relay?: vscode.Disposable } | undefined;
  private readonly handlers = new Map<string, Array<(params: never) => unknown>>();
  private starting = Promise.resolve();
  private command = serverCommand();

  constructor(private readonly secrets: vscode.SecretStorage) {
    this.on("ghostline/status", (status) => {
      this.status = status;
      this.changed.fire();
    });
  }

  /** Whether to ask it for inline completions. */
  get completes(): boolean {
    return this.status?.completion === "on" || this.status?.completion === "down";
  }

  /** Handle a notification, from this server process and every later one. */
  on<Method extends keyof Messages>(method: Method, handler: (params: Messages[Method]) => unknown): void {
    this.handlers.set(method, [...(this.handlers.get(method) ?? []), handler]);
  }

  restart(): Promise<void> {
    this.command = serverCommand();
    this.starting = this.starting
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: Error) => this.fail(`Ghostline's server could not start: ${error.message}`));
    return this.starting;
  }

  async stop(): Promise<void> {
    const running = this.release();
    await running?.client.stop().catch(() => running.child.kill());
  }

  async settingsChanged(change: vscode.ConfigurationChangeEvent): Promise<void> {
    if (!change.affectsConfiguration("ghostline")) return;
    // A workspace's value counts as a change too, and must not end a run.
    if (!isDeepStrictEqual(serverCommand(), this.command)) return this.restart();
    await this.starting;
    await this.current?.client.sendSettings();
  }

  /** Run one of the server's commands. Gives undefined on failure, which the user has then been shown. */
  async execute<Name extends keyof Commands>(command: Name, argument: Commands[Name]): Promise<unknown> {
    await this.starting;
    if (this.problem) this.showProblem(this.problem);
    return this.current?.client
      .sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] })
      .catch((error: Error) => this.log.error(`${command}: ${error.message}`));
  }

  /** Press one of the server's buttons. */
  act({ command, argument }: Action): Promise<unknown> {
    return this.execute(command as keyof Commands, argument);
  }

  private async start(): Promise<void> {
    this.problem = undefined;
    this.changed.fire();
    const [name, ...args] = this.command;
    const program = await findProgram(name, homedir(), process.env);
    if (!program) {
      return this.fail(
        `Ghostline cannot find its server, ${name}. Run "pipx install ." in its checkout, ` +
          "or give its absolute path in the setting ghostline.command.",
      );
    }
    const keys = await storedKeys(this.secrets);
    const env = { ...process.env, ...keys, GHOSTLINE_VSCODE_KEYS: Object.keys(keys).join(" ") };
    // Not in the workspace: `python -m` would import that folder's code in place of the server's.
    const child = spawn(program, args, { env, cwd: __dirname, windowsHide: true });
    const client = new Client(
      child,
      this.log,
      () => serverSettings(keys),
      () => this.completes,
    );
    this.current = { client, child };
    this.listen(client);
    const gone = this.watch(child);
    // A server that fails to start is reported by its watcher, which knows how it ended.
    const started = client.start().catch(() => {
      child.kill();
      return gone;
    });
    await Promise.race([started, gone]);
    if (!this.current || !client.isRunning()) return;
    this.current.relay = vscode.Disposable.from(
      relayDiagnostics(client),
      relayQuestions(client),
      relayAutoSave(client),
    );
    await client.sendSettings();
    this.started.fire();
  }

  private async watch(child: ChildProcess): Promise<void> {
    const ending = await new Promise<string>((resolve) => {
      child.once("error", (error) => resolve(error.message));
      child.once("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
    if (this.current?.child !== child) return;
    this.release();
    this.fail(`Ghostline's server stopped (${ending}). See its log for the cause, then restart it.`);
  }

  private listen(client: Client): void {
    serveBuffers(client);
    for (const [method, handlers] of this.handlers) {
      client.onNotification(method, (params: unknown) => {
        for (const handle of handlers) handle(params as never);
      });
    }
    client.onNotification(ShowMessageNotification.type, ({ type, message }) =>
      notify(
        type === MessageType.Error ? "error" : type === MessageType.Warning ? "warning" : "info",
        message,
      ),
    );
  }

  private release() {
    const running = this.current;
    this.current = this.status = undefined;
    running?.relay?.dispose();
    this.ended.fire();
    return running;
  }

  private fail(problem: string): void {
    this.problem = problem;
    this.changed.fire();
    this.showProblem(problem);
  }

  private showProblem(problem: string): void {
    notify("error", problem, {
      Restart: () => this.restart(),
      "Show Log": () => this.log.show(),
      Settings: () => vscode.commands.executeCommand("ghostline.ui.settings"),
    });
  }
}
