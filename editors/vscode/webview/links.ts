/** Links to files. A name in a reply becomes one only if the extension finds that file. */

import { host } from "./host";
import { parsePlace } from "./markdown";

const found = new Set<string>();
const asked = new Set<string>();

export function linkToFile<T extends HTMLElement>(target: T, path: string, line?: number): T {
  const open = (event: Event) => {
    event.preventDefault();
    host.postMessage({ type: "open", path, line });
  };
  target.classList.add("file");
  target.role = "link";
  target.tabIndex = 0;
  target.addEventListener("click", open);
  target.addEventListener("keydown", (event) => event.key === "Enter" && open(event));
  return target;
}

export function linkFilesIn(root: HTMLElement): void {
  const unknown: string[] = [];
  for (const name of root.querySelectorAll<HTMLElement>(
    ":is([data-place], :not(pre, a) > code):not(.file)",
  )) {
    const place = parsePlace(name.dataset.place ?? name.textContent);
    if (!place) continue;
    if (found.has(place.path)) linkToFile(name, place.path, place.line);
    else if (!asked.has(place.path)) unknown.push(place.path);
    asked.add(place.path);
  }
  if (unknown.length > 0) host.postMessage({ type: "find", paths: unknown });
}

export function filesFound(paths: string[]): void {
  for (const path of paths) found.add(path);
  if (paths.length > 0) linkFilesIn(document.body);
}

/** Look again for names that were not files: a run may have made them. */
export function forgetMissingFiles(): void {
  asked.clear();
}
