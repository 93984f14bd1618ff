/** The chat's page: lays out its parts and passes the extension's messages to them. */

import type { PanelState, ToPage } from "../src/chat/messages";
import { Cards } from "./cards";
import { Composer } from "./composer";
import { element, icon } from "./dom";
import { host } from "./host";
import { filesFound } from "./links";
import { PendingFiles } from "./pending";
import { Transcript } from "./transcript";
import { welcome } from "./welcome";

const transcript = new Transcript();
const composer = new Composer();
const cards = new Cards();
const files = new PendingFiles();
const activity = element("div", "activity", icon("loading codicon-modifier-spin"), "Working…");
const greeting = welcome();
const content = element("div", "content", transcript.root, greeting, activity);
const scroller = element("main", "", content);
let atEnd = true;

function update(state: PanelState): void {
  composer.update(state);
  cards.update(state);
  files.update(state.files);
  activity.hidden = !state.running || cards.root.hasChildNodes();
  greeting.classList.toggle("modelless", state.status?.model === null);
  transcript.root.ariaBusy = String(state.running);
  if (!state.status) transcript.abandonCalls();
}

function receive(message: ToPage): void {
  switch (message.type) {
    case "transcript": {
      const { change } = message;
      transcript.apply(change);
      atEnd ||= change.op === "reset" || (change.op === "add" && change.item.kind === "prompt");
      break;
    }
    case "state":
      update(message.state);
      break;
    case "completions":
      composer.suggestions.offer(message.text, message.items);
      break;
    case "found":
      filesFound(message.paths);
      break;
    case "unsent":
      composer.restore(message.text, message.images);
      break;
    case "focus":
      ((message.on === "question" && cards.firstControl()) || composer.input).focus();
      if (!document.hasFocus()) host.postMessage({ type: "focusRefused" });
  }
}

/** The input takes the keyboard when the control that had it goes away. */
function keepingFocus(redraw: () => void): void {
  const before = document.activeElement;
  redraw();
  const replaced = ![before, document.body].includes(document.activeElement);
  if (document.hasFocus() && !replaced && !before?.checkVisibility()) composer.input.focus();
}

/** Follow the end of the conversation, until the user scrolls up or unfolds something. */
function followEnd(): void {
  let lastTop = 0;
  scroller.addEventListener("scroll", () => {
    if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8) atEnd = true;
    else if (scroller.scrollTop < lastTop) atEnd = false;
    lastTop = scroller.scrollTop;
  });
  scroller.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("summary")) atEnd = false;
  });
  const resized = new ResizeObserver(() => atEnd && scroller.scrollTo(0, scroller.scrollHeight));
  resized.observe(content);
  resized.observe(scroller);
}

activity.hidden = true;
document.body.append(scroller, files.root, cards.root, composer.root);
followEnd();
window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => keepingFocus(() => receive(data)));
window.addEventListener("blur", () => host.postMessage({ type: "focused", focused: false }));
window.addEventListener("focus", () => {
  host.postMessage({ type: "focused", focused: true });
  if (document.activeElement === document.body) composer.input.focus();
});
host.postMessage({ type: "ready" });
