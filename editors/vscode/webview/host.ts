/** The page's line to the extension. */

import type { Action, FromPage } from "../src/chat/messages";

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): { draft: string } | undefined;
  setState(state: { draft: string }): void;
};

export const host = acquireVsCodeApi();

export function act(action: Action, id?: string): () => void {
  return () => host.postMessage({ type: "action", action, id });
}
