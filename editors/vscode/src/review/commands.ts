/** One set of commands for both kinds of review: a diff that waits, and pending hunks in a file. */

import * as vscode from "vscode";
import type { Hunks, Place } from "../hunks/hunks";
import { SCHEME } from "./diff";
import type { Reviews } from "./reviews";

/** A title bar passes its document, a review's card its id, and all that belongs to pending hunks a `Place`. */
type Given = vscode.Uri | string | Place | undefined;
type Review = vscode.Uri | string | undefined;

export function reviewCommands(reviews: Reviews, hunks: Hunks) {
  /** From the palette, a review that waits comes first, since it holds up a run. */
  function either(onReview: (review: Review, index?: number) => unknown, onHunks: (place: Place) => unknown) {
    return (given: Given, index?: number) => {
      if (!given) return reviews.cards.length > 0 ? onReview(undefined) : onHunks({});
      if (typeof given === "string") return onReview(given);
      if (!(given instanceof vscode.Uri)) return onHunks(given);
      return given.scheme === SCHEME ? onReview(given, index) : onHunks({});
    };
  }
  const one = (verdict: "accept" | "reject") =>
    either(
      (review, index) => reviews.decide(verdict, review, index),
      (place) => hunks.decide(verdict, place),
    );
  const all = (verdict: "accept" | "reject", rest = false) =>
    either(
      (review) => reviews.decideAll(verdict, review, rest),
      () => hunks.decideAll(verdict),
    );
  const file =
    (verdict: "accept" | "reject") =>
    (given: vscode.Uri | Place = {}) =>
      hunks.decideFile(verdict, given instanceof vscode.Uri ? { uri: given.toString() } : given);
  const step = (direction: 1 | -1) =>
    either(
      () => reviews.step(direction),
      () => hunks.step(direction),
    );

  return {
    accept: one("accept"),
    reject: one("reject"),
    rejectWithReason: either(
      (review, index) => reviews.rejectWithReason(review, index),
      (place) => hunks.rejectWithReason(place),
    ),
    acceptAll: all("accept"),
    rejectAll: all("reject"),
    acceptRest: all("accept", true),
    acceptFile: file("accept"),
    rejectFile: file("reject"),
    nextChange: step(1),
    previousChange: step(-1),
    takeBack: either(
      (review) => reviews.takeBack(review),
      () => hunks.takeBack(),
    ),
    showRemoved: (place: Place = {}) => hunks.showRemoved(place),
    changedFiles: (place?: Place) => (place?.uri ? hunks.open(place) : hunks.list()),
    comment: () => hunks.comment(),
  };
}
