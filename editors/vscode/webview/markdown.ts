/** A model's Markdown as safe HTML: its own HTML stays text, and its images become links. */

import hljs from "highlight.js/lib/common";
import markdownit from "markdown-it";

const WEB_ADDRESS = /^(https?:\/\/|mailto:)/i;
const SCHEME = /^[a-z][a-z0-9+.-]*:(?![\d:-]+$)/i;
/** Highlighting runs again for every piece of a streamed block, so long ones stay plain. */
const HIGHLIGHT_LIMIT = 20_000;

const markdown = markdownit({
  html: false,
  linkify: true,
  highlight: (code, language) =>
    hljs.getLanguage(language) && code.length < HIGHLIGHT_LIMIT
      ? hljs.highlight(code, { language }).value
      : "",
}).disable("image");

// Otherwise `setup.py` and `README.md` would be taken for web sites.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.validateLink = (address) => WEB_ADDRESS.test(address) || !SCHEME.test(address);
markdown.renderer.rules.link_open = (tokens, index) => {
  const address = String(tokens[index]?.attrGet("href"));
  const escaped = markdown.utils.escapeHtml;
  return WEB_ADDRESS.test(address)
    ? `<a href="${escaped(address)}" title="${escaped(address)}">`
    : `<a data-place="${escaped(markdown.normalizeLinkText(address))}">`;
};

export function renderMarkdown(text: string): string {
  return markdown.render(text);
}

/** Reads `src/cart.py`, `cart.py:12`, `cart.py:12-20` or `cart.py#L12`. */
export function parsePlace(text: string): { path: string; line?: number } | undefined {
  const match = /^([^\n:#]{1,260}?)(?:(?::|#L)(\d+)(?:[-–:]L?\d+)?)?$/.exec(text);
  if (!match?.[1] || !/[./]/.test(match[1])) return undefined;
  return { path: match[1], line: match[2] ? Number(match[2]) : undefined };
}
