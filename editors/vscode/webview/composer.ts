/** Where the user writes, with the pickers and the running total. */

import type { PanelState } from "../src/chat/messages";
import type { PastedImage } from "../src/protocol";
import { button, element, icon, labelled } from "./dom";
import { act, host } from "./host";
import { Images } from "./images";
import { Suggestions } from "./suggestions";

export class Composer {
  readonly input = element("textarea");
  readonly suggestions = new Suggestions(this.input);
  private readonly images = new Images(this.input);
  private readonly jobs = button("quiet jobs", act("stopJob"));
  private readonly context = element("span", "context");
  private readonly usage = element("span", "usage");
  private readonly mode = button("quiet", act("mode"));
  private readonly model = button("quiet model", act("model"));
  private readonly approval = button("quiet", act("approval"));
  private readonly stop = labelled("Stop (Escape)", button("quiet", act("stop"), icon("stop-circle")));
  private readonly submit = labelled(
    "Send (Enter)",
    button("quiet", () => this.send(false), icon("send")),
  );
  readonly root = element(
    "div",
    "composer",
    this.suggestions.root,
    element("div", "facts", this.context, this.jobs, this.usage),
    element(
      "div",
      "box",
      this.images.root,
      this.input,
      element(
        "div",
        "bar",
        this.mode,
        this.model,
        this.approval,
        element("span", "space"),
        this.stop,
        this.submit,
      ),
    ),
  );
  private running = false;
  private lastSent = "";

  constructor() {
    this.input.ariaLabel = "Message to Ghostline";
    this.input.rows = 1;
    this.input.value = host.getState()?.draft ?? "";
    this.input.addEventListener("input", () => this.edited());
    this.input.addEventListener("keydown", (event) => {
      if (event.isComposing || !this.press(event)) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }

  update({ status, running, context, usage }: PanelState): void {
    this.running = running;
    this.usage.textContent = this.usage.title = usage;
    this.stop.hidden = !running;
    this.input.placeholder = running
      ? "Steer it, or queue with Alt+Enter"
      : "Ask, @ to mention, / for commands";
    this.showContext(context);
    this.jobs.hidden = !status?.jobs;
    labelled("Stop a background job", this.jobs).textContent =
      status?.jobs === 1 ? "1 job" : `${status?.jobs} jobs`;
    this.showChoice(this.mode, "Mode", status?.mode);
    this.showChoice(this.model, "Model", status && (status.model?.replace(/^[^/]*\//, "") ?? "no model"));
    this.showChoice(this.approval, "Approval", status?.approvalText, icon("shield"));
    this.edited();
  }

  /** Put back a message that could not be sent, ahead of anything typed since. */
  restore(text: string, images: PastedImage[] = []): void {
    if (this.images.all.length === 0) this.images.all = images;
    this.write([text, this.input.value].filter(Boolean).join("\n"));
  }

  private showContext(context: PanelState["context"]): void {
    const [mark, remark, title] = context?.withheld
      ? ["lock", " is not sent", "It may hold secrets, or a rule closes it"]
      : ["file", "", "Goes with your message"];
    this.context.replaceChildren(...(context ? [icon(mark), context.label + remark] : []));
    this.context.title = title;
  }

  private showChoice(picker: HTMLElement, name: string, value: string | undefined, ...marks: Node[]): void {
    picker.hidden = value === undefined;
    if (picker.title === `${name}: ${value}`) return;
    labelled(`${name}: ${value}`, picker).replaceChildren(
      ...marks,
      element("span", "", value ?? ""),
      icon("chevron-down"),
    );
  }

  private press({ key, shiftKey, altKey }: KeyboardEvent): boolean {
    if (shiftKey) return false;
    if (this.suggestions.press(key)) return true;
    if (key === "Enter") this.send(altKey);
    else if (key === "Escape" && this.running) this.stop.click();
    else if (key === "ArrowUp" && !this.input.value) this.write(this.lastSent);
    else return false;
    return true;
  }

  private send(queue: boolean): void {
    const text = this.input.value.trim();
    if (!text) return;
    host.postMessage({ type: "ask", text, queue, images: this.images.all });
    // Most commands have no use for them, so they wait for a prompt.
    if (!/^[/!]/.test(text)) this.images.all = [];
    this.lastSent = text;
    this.write("");
  }

  private write(text: string): void {
    this.input.value = text;
    this.input.dispatchEvent(new Event("input"));
  }

  private edited(): void {
    host.setState({ draft: this.input.value });
    this.submit.disabled = !this.input.value.trim();
  }
}
