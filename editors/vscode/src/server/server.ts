/** The server across restarts: starts it, watches it, and passes on what it says. */

import { type ChildProcess, spawn } from "node:child_process";
import { homedir } from "node:os";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { ExecuteCommandRequest, MessageType, ShowMessageNotification } from "vscode-languageclient/node";
import { notify } from "../notify";
import type { AgentEvent, Answer, Question, Review, Status } from "../protocol";
import { serveBuffers } from "./buffers";
import { Client } from "./client";
import { relayDiagnostics } from "./diagnostics";
import { findProgram } from "./executable";
import { storedKeys } from "./keys";
import { serverCommand, serverSettings } from "./settings";

export class Server {
  readonly events = new vscode.EventEmitter<AgentEvent>();
  readonly questions = new vscode.EventEmitter<Question>();
  readonly reviews = new vscode.EventEmitter<Review>();
  /** The id of a question or review to take off the screen. */
  readonly closed = new vscode.EventEmitter<string>();
  /** The process ended, and with it every run and question. */
  readonly ended = new vscode.EventEmitter<void>();
  /** `status` or `problem` changed. */
  readonly changed = new vscode.EventEmitter<void>();
  readonly log = vscode.window.createOutputChannel("Ghostline", { log: true });
  status: Status | undefined;
  /** Why there is no server, and the remedy. */
  problem: string | undefined;

  private current: { client: Client; child: ChildProcess; relay?: vscode.Disposable } | undefined;
  private starting = Promise.resolve();
  private command = serverCommand();

  constructor(private readonly secrets: vscode.SecretStorage) {}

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
  async execute<T>(command: string, argument: object): Promise<T | undefined> {
    await this.starting;
    if (this.problem) this.showProblem(this.problem);
    return this.current?.client
      .sendRequest(ExecuteCommandRequest.type, { command, arguments: [argument] })
      .catch((error: Error) => this.log.error(`${command}: ${error.message}`));
  }

  async answer(answer: Answer): Promise<void> {
    await this.execute("ghostline.answer", answer);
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
    const env = { ...process.env, ...keys };
    // Not in the workspace: `python -m` would import that folder's code in place of the server's.
    const child = spawn(program, args, { env, cwd: __dirname, windowsHide: true });
    const client = new Client(child, this.log, () => serverSettings(keys));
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
    this.current.relay = relayDiagnostics(client);
    await client.sendSettings();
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
    client.onNotification("ghostline/event", (event: AgentEvent) => this.events.fire(event));
    client.onNotification("ghostline/question", (question: Question) => this.questions.fire(question));
    client.onNotification("ghostline/review", (review: Review) => this.reviews.fire(review));
    client.onNotification("ghostline/closed", ({ id }: { id: string }) => this.closed.fire(id));
    client.onNotification("ghostline/status", (status: Status) => {
      this.status = status;
      this.changed.fire();
    });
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
