/** A review in progress: what is decided, and the two texts that show what is not. */

import type { Answer, Review } from "../protocol";

interface Decision {
  index: number;
  accepted: boolean;
  reason?: string;
}

/** An undecided hunk, and its lines in the right-hand text. */
export interface OpenHunk {
  index: number;
  line: number;
  count: number;
}

export class Decisions {
  /** The hunk that the keys act on. */
  current = 0;
  private readonly made: Decision[] = [];

  constructor(readonly review: Review) {}

  get complete(): boolean {
    return this.made.length === this.review.hunks.length;
  }

  get open(): OpenHunk[] {
    const open: OpenHunk[] = [];
    let shift = 0;
    this.review.hunks.forEach((hunk, index) => {
      const decision = this.decision(index);
      if (!decision) open.push({ index, line: hunk.newStart + shift, count: hunk.newCount });
      else if (!decision.accepted) shift += hunk.oldCount - hunk.newCount;
    });
    return open;
  }

  /** A decided hunk reads the same on both sides, so it drops out of the diff. */
  text(side: "before" | "after"): string {
    const [before, after] = [splitLines(this.review.before), splitLines(this.review.after)];
    const pieces: string[][] = [];
    let done = 0;
    this.review.hunks.forEach(({ oldStart, oldCount, newStart, newCount }, index) => {
      const changed = this.decision(index)?.accepted ?? side === "after";
      pieces.push(
        before.slice(done, oldStart),
        changed ? after.slice(newStart, newStart + newCount) : before.slice(oldStart, oldStart + oldCount),
      );
      done = oldStart + oldCount;
    });
    return [...pieces, before.slice(done)].flat().join("");
  }

  decide(index: number, accepted: boolean, reason?: string): void {
    if (this.decision(index)) return;
    this.made.push({ index, accepted, reason });
    this.current = index;
    this.step(1);
  }

  decideRest(accepted: boolean): void {
    for (const { index } of this.open) this.made.push({ index, accepted });
  }

  takeBack(): void {
    this.current = this.made.pop()?.index ?? this.current;
  }

  /** Go to the next or previous undecided hunk, around the ends. */
  step(direction: 1 | -1): void {
    const open = direction > 0 ? this.open : this.open.reverse();
    const next = open.find(({ index }) => (index - this.current) * direction > 0) ?? open[0];
    this.current = next?.index ?? this.current;
  }

  /** Go to the undecided hunk nearest a line of the right-hand text. */
  goNear(line: number): void {
    const distance = (hunk: OpenHunk) => Math.max(hunk.line - line, line - lastLine(hunk), 0);
    this.current = this.open.sort((a, b) => distance(a) - distance(b))[0]?.index ?? this.current;
  }

  answer(): Answer {
    const accepted = this.made.filter((decision) => decision.accepted).map(({ index }) => index);
    const reasons = this.made.filter(({ reason }) => reason).map(({ index, reason }) => [index, reason]);
    return { id: this.review.id, accepted, reasons: Object.fromEntries(reasons) };
  }

  private decision(index: number): Decision | undefined {
    return this.made.find((decision) => decision.index === index);
  }
}

/** A deletion has no lines of its own, and stands on the line after it. */
export function lastLine({ line, count }: OpenHunk): number {
  return line + Math.max(count - 1, 0);
}

/** At LF only, with the ends kept, as the server counts lines. */
function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}
