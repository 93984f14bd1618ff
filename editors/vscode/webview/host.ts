/** The page's line to the extension. */

import type { FromPage, UiCommand } from "../src/chat/messages";
import type { Action } from "../src/protocol";
import { button } from "./dom";

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): { draft: string } | undefined;
  setState(state: { draft: string }): void;
};

export const host = acquireVsCodeApi();

export function act(command: UiCommand, place?: string | { uri?: string }): () => void {
  return () => host.postMessage({ type: "command", command, place });
}

export function actionButton(action: Action): HTMLElement {
  return button("", () => host.postMessage({ type: "action", action }), action.label);
}
