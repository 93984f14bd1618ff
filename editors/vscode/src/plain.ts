/** VS Code reads markup in some plain strings. These keep a model's words as words. */

/** For notifications, where `[label](command:…)` would become a link that runs a command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** For labels, where `$(whoami)` would be drawn as an icon, and so be invisible. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}
