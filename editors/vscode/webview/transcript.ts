/** The conversation: one element for each of the server's items. */

import type { Change, Item } from "../src/protocol";
import { Call } from "./call";
import { element } from "./dom";
import { draw, type View } from "./items";
import { forgetMissingFiles } from "./links";

export class Transcript {
  readonly root = element("div", "transcript");
  private readonly views = new Map<string, View>();

  constructor() {
    this.root.role = "log";
    this.root.ariaLabel = "Conversation";
  }

  apply(change: Change): void {
    switch (change.op) {
      case "reset":
        this.root.replaceChildren();
        this.views.clear();
        for (const item of change.items) this.add(item);
        break;
      case "add":
        this.add(change.item);
        break;
      case "append":
        this.views.get(change.id)?.append?.(change.text);
        break;
      case "replace":
        this.replace(change.item);
        break;
      case "remove":
        this.views.get(change.id)?.root.remove();
        this.views.delete(change.id);
    }
  }

  /** The server has stopped, so no result will come. */
  abandonCalls(): void {
    for (const view of this.views.values()) if (view instanceof Call) view.abandon();
  }

  private add(item: Item): void {
    if (item.kind === "question") return; // it has a card
    const parent = this.views.get(item.parent ?? "");
    const view = draw(item);
    this.views.set(item.id, view);
    (parent instanceof Call ? parent.nested : this.root).append(view.root);
  }

  private replace(item: Item): void {
    const old = this.views.get(item.id);
    if (old instanceof Call && item.kind === "call") {
      old.update(item);
      forgetMissingFiles();
    } else if (old) {
      const view = draw(item);
      const focused = document.hasFocus() && old.root.contains(document.activeElement);
      this.views.set(item.id, view);
      old.root.replaceWith(view.root);
      if (focused) view.root.querySelector<HTMLElement>("button:last-child")?.focus();
    }
  }
}
