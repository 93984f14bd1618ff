/** Builds elements. Strings always become text, never markup. */

type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  classes = "",
  ...children: Child[]
) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...children);
  return made;
}

/** Shows what stands between backticks, such as a command or a setting, as code. */
export function withCode(text: string): HTMLElement {
  const parts = text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 ? element("code", "", part) : part));
  return element("span", "", ...parts);
}

/** `name` is a codicon's, perhaps followed by more classes. */
export function icon(name: string): HTMLElement {
  const made = element("span", `codicon codicon-${name}`);
  made.ariaHidden = "true";
  return made;
}

export function button(classes: string, press: () => void, ...children: Child[]): HTMLButtonElement {
  const made = element("button", classes, ...children);
  // The second half of a double click would hit whatever the first put there, such as Redo.
  made.addEventListener("click", ({ detail }) => detail < 2 && made.ariaDisabled !== "true" && press());
  return made;
}

/** Name a control for tooltips and screen readers. */
export function labelled<T extends HTMLElement>(label: string, control: T): T {
  control.title = control.ariaLabel = label;
  return control;
}

/** Make a change, and keep a scrolled box at its end if the user was there. */
export function following(box: HTMLElement, change: () => void): void {
  const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 24;
  change();
  if (atEnd) box.scrollTop = box.scrollHeight;
}
