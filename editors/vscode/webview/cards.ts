/** What waits for the user, pinned above the input: questions, reviews, a server that is down. */

import type { Answer, PanelState, ReviewCard } from "../src/chat/messages";
import type { QuestionParams } from "../src/protocol";
import { button, element, icon, labelled, withCode } from "./dom";
import { act, actionButton, host } from "./host";

export class Cards {
  readonly root = element("div", "cards");
  private readonly shown = new Map<string, HTMLElement>();

  constructor() {
    this.root.ariaLive = "polite";
  }

  /** Cards that stay are left untouched, with whatever the user has typed in them. */
  update({ problem, questions, reviews, guarded }: PanelState): void {
    const wanted = new Map<string, () => HTMLElement>();
    if (problem) wanted.set(problem, () => problemCard(problem));
    for (const review of reviews) wanted.set(`${review.id} ${review.undecided}`, () => reviewCard(review));
    for (const question of questions) wanted.set(question.id, () => questionCard(question));
    for (const [key, card] of this.shown) {
      if (wanted.has(key)) continue;
      card.remove();
      this.shown.delete(key);
    }
    for (const [key, make] of wanted) {
      if (!this.shown.has(key)) this.shown.set(key, this.root.appendChild(make()));
    }
    for (const { id, owner, actions } of [...reviews, ...questions]) {
      const label = this.root.querySelector<HTMLElement>(`[data-id="${CSS.escape(id)}"]`);
      if (!label || label.title === owner) continue;
      label.title = owner;
      label.replaceChildren(...(owner ? [element("span", "", owner), ...actions.map(actionButton)] : []));
    }
    for (const each of this.root.querySelectorAll(".buttons button")) each.ariaDisabled = String(guarded);
  }

  firstControl(): HTMLElement | null {
    return this.root.querySelector(".question :is(textarea, .buttons button)");
  }
}

function card(kind: string, symbol: string, title: string, ...body: HTMLElement[]): HTMLElement {
  const made = element("section", `card ${kind}`, element("header", "", icon(symbol), title), ...body);
  made.ariaLabel = title;
  return made;
}

/** Filled in while the question belongs to another chat. */
function ownerLabel(id: string): HTMLElement {
  const made = element("div", "owner");
  made.dataset.id = id;
  return made;
}

function row(...buttons: HTMLElement[]): HTMLElement {
  return element("div", "buttons", ...buttons);
}

function problemCard(problem: string): HTMLElement {
  const buttons = row(button("primary", act("restart"), "Restart"), button("", act("log"), "Show Log"));
  return card("problem", "error", problem, buttons);
}

function reviewCard({ id, title, applied, undecided }: ReviewCard): HTMLElement {
  const buttons = row(
    button(
      "primary",
      act("showPending", id),
      `Review ${undecided} ${undecided === 1 ? "change" : "changes"}`,
    ),
    button("", act("acceptAll", id), applied ? "Keep all" : "Accept all"),
    button("", act("rejectAll", id), applied ? "Revert all" : "Reject all"),
  );
  return card("review", "diff", title, ownerLabel(id), buttons);
}

function questionCard(question: QuestionParams): HTMLElement {
  const answer = (given: Omit<Answer, "id">) =>
    host.postMessage({ type: "answer", answer: { id: question.id, ...given } });
  const body = question.kind === "text" ? textForm(question, answer) : choiceForm(question, answer);
  const made = card(
    "question",
    question.kind === "approval" ? "shield" : "question",
    question.title,
    ownerLabel(question.id),
    ...body,
  );
  made.addEventListener("keydown", (event) => {
    // Escape would throw away an edited text.
    if (event.key === "Escape" && question.kind !== "text") answer({});
  });
  return made;
}

type Reply = (given: Omit<Answer, "id">) => void;

function textForm({ title, detail }: QuestionParams, answer: Reply): HTMLElement[] {
  const field = labelled(title, element("textarea", "", detail));
  const submit = () => answer({ text: field.value });
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit();
  });
  return [
    field,
    row(
      button("primary", submit, "Done"),
      button("", () => answer({}), "Cancel"),
    ),
  ];
}

function choiceForm({ detail, options }: QuestionParams, answer: Reply): HTMLElement[] {
  const shown = detail ? [element("pre", "", detail)] : [];
  const rejection = options.find(({ kind }) => kind === "reject");
  const buttons = options
    .filter((option) => option !== rejection)
    .map(({ id, label }, index) =>
      button(index || !rejection ? "" : "primary", () => answer({ option: id }), withCode(label)),
    );
  if (!rejection) return [...shown, row(...buttons)];
  const reason = element("input");
  const reject = () => answer({ option: rejection.id, text: reason.value || undefined });
  reason.placeholder = reason.ariaLabel = "Or reject it, and say why";
  reason.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && reject());
  return [...shown, row(...buttons, button("", reject, rejection.label)), reason];
}
