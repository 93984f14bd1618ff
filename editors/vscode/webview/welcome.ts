import { button, element } from "./dom";
import { act } from "./host";

/** What an empty chat shows. */
export function welcome(): HTMLElement {
  const modifier = navigator.userAgent.includes("Mac") ? "⌃⌘" : "Ctrl+Alt+";
  const keys = { G: "Chat", K: "Edit the selection", R: "Go to a change" };
  const rows = Object.entries(keys).flatMap(([key, meaning]) => [
    element("dt", "", meaning),
    element("dd", "", element("kbd", "", modifier + key)),
  ]);
  return element(
    "div",
    "welcome",
    element("h1", "", "Ghostline"),
    element(
      "p",
      "",
      "Ask for a change and keep typing. It sees what you have not saved, and your words win.",
    ),
    element("dl", "", ...rows),
    element(
      "div",
      "setup",
      element("p", "", "There is no model yet. You need an API key, or a local server."),
      button("primary", act("setup"), "Set Up a Model"),
    ),
  );
}
