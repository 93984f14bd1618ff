/** The list that completes `@mentions` and `/commands` in the input. */

import type { Completion } from "../src/protocol";
import { element } from "./dom";
import { host } from "./host";

export class Suggestions {
  readonly root = element("ul", "suggestions");
  private items: Completion[] = [];
  private chosen = 0;
  /** The text that `items` complete. Typing may have run ahead of it. */
  private completed = "";

  constructor(private readonly input: HTMLTextAreaElement) {
    this.root.id = "suggestions";
    this.root.role = "listbox";
    input.setAttribute("aria-controls", this.root.id);
    input.addEventListener("input", () => this.request());
    input.addEventListener("blur", () => this.list([]));
  }

  offer(text: string, items: Completion[]): void {
    if (text !== this.typed) return;
    this.completed = text;
    this.list(items);
  }

  /** Returns whether the key was the list's. */
  press(key: string): boolean {
    const item = this.items[this.chosen];
    if (!item || this.completed !== this.typed) return false;
    if (key === "ArrowDown") this.choose(this.chosen + 1);
    else if (key === "ArrowUp") this.choose(this.chosen + this.items.length - 1);
    else if (key === "Escape") this.list([]);
    else if (key === "Tab" || (key === "Enter" && !this.isTyped(item))) this.insert(item);
    else return false;
    return true;
  }

  private get typed(): string {
    return this.input.value.slice(0, this.input.selectionStart);
  }

  private request(): void {
    if (/^\/|(^|\s)@\S*$/.test(this.typed)) host.postMessage({ type: "complete", text: this.typed });
    else this.list([]);
  }

  private start(item: Completion): number {
    return [...this.completed].slice(0, item.start).join("").length;
  }

  private isTyped(item: Completion): boolean {
    return this.typed.slice(this.start(item)) === item.insert.trimEnd();
  }

  private insert(item: Completion): void {
    this.input.setRangeText(item.insert, this.start(item), this.input.selectionStart, "end");
    this.list([]);
    this.input.dispatchEvent(new Event("input"));
  }

  private list(items: Completion[]): void {
    this.items = items;
    const rows = items.map((item, index) => {
      const row = element(
        "li",
        "",
        element("span", "", item.label),
        element("span", "muted", item.detail ?? ""),
      );
      row.id = `suggestion-${index}`;
      row.role = "option";
      row.addEventListener("mousedown", (event) => {
        event.preventDefault();
        this.insert(item);
      });
      return row;
    });
    this.root.replaceChildren(...rows);
    this.choose(0);
  }

  private choose(index: number): void {
    this.chosen = index % Math.max(this.items.length, 1);
    const chosen = this.root.children[this.chosen];
    for (const row of this.root.children) row.ariaSelected = String(row === chosen);
    chosen?.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", chosen?.id ?? "");
  }
}
