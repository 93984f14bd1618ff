/** A block of Markdown that grows as the model writes. */

import { button, element, icon, labelled } from "./dom";
import { linkFilesIn } from "./links";
import { renderMarkdown } from "./markdown";

export class Prose {
  readonly root = element("div", "prose");
  private drawn: string[] = [];
  private timer: unknown;

  constructor(private text: string) {
    this.draw();
  }

  /** Markdown is drawn once for each batch of pieces. */
  append(text: string): void {
    this.text += text;
    this.timer ??= setTimeout(() => this.draw(), 30);
  }

  /** Replaces only the blocks that changed, so that a selection in the others lasts. */
  private draw(): void {
    this.timer = undefined;
    const template = element("template");
    template.innerHTML = renderMarkdown(this.text);
    const blocks = [...template.content.children];
    const sources = blocks.map((block) => block.outerHTML);
    let kept = 0;
    while (kept < sources.length && sources[kept] === this.drawn[kept]) kept++;
    for (const stale of [...this.root.children].slice(kept)) stale.remove();
    for (const block of blocks.slice(kept)) {
      this.root.append(block);
      for (const code of block.querySelectorAll("pre > code")) code.after(copyButton(code.textContent));
    }
    this.drawn = sources;
    linkFilesIn(this.root);
  }
}

function copyButton(text: string): HTMLElement {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    made.replaceChildren(icon("check"));
  };
  const made = labelled("Copy", button("quiet copy", copy, icon("copy")));
  return made;
}
