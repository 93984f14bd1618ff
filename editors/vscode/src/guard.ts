import * as vscode from "vscode";

const MILLISECONDS = 500;

/** Ignores answers for a moment after what is asked has changed: a double click must not answer twice. */
export class Guard {
  readonly changed = new vscode.EventEmitter<void>();
  private timer: NodeJS.Timeout | undefined;

  get raised(): boolean {
    return this.timer !== undefined;
  }

  raise(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.lower(), MILLISECONDS);
  }

  lower(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.changed.fire();
  }
}
