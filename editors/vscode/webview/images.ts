/** The images that wait above the input, to go with the next message. */

import type { PastedImage } from "../src/protocol";
import { button, element, icon, labelled } from "./dom";
import { host } from "./host";

export class Images {
  readonly root = element("div", "images");
  private waiting: PastedImage[] = [];

  /** Take the images that are pasted into `input`, or dropped on it. */
  constructor(input: HTMLElement) {
    input.addEventListener("paste", (event) => this.receive(event, event.clipboardData));
    input.addEventListener("drop", (event) => this.receive(event, event.dataTransfer));
  }

  get all(): PastedImage[] {
    return this.waiting;
  }

  set all(images: PastedImage[]) {
    this.waiting = images;
    this.root.replaceChildren(...images.map((image) => this.chip(image)));
  }

  private chip(image: PastedImage): HTMLElement {
    const remove = () => {
      this.all = this.waiting.filter((each) => each !== image);
    };
    return labelled(
      `Remove ${image.name}`,
      button("quiet", remove, icon("file-media"), image.name, icon("close")),
    );
  }

  private receive(event: Event, data: DataTransfer | null): void {
    if (!data?.files.length) return;
    // Office programs put a picture of copied text beside that text.
    if (event.type === "paste" && data.types.includes("text/html") && data.getData("text/plain")) return;
    event.preventDefault();
    for (const file of Array.from(data.files)) {
      if (file.type.startsWith("image/")) this.read(file);
      else host.postMessage({ type: "warn", text: `${file.name} is not an image. Mention a file with @.` });
    }
  }

  private read(file: File): void {
    const reader = new FileReader();
    reader.addEventListener("load", () => {
      const base64 = String(reader.result).replace(/^[^,]*,/, "");
      this.all = [...this.waiting, { name: file.name, base64 }];
    });
    reader.addEventListener("error", () =>
      host.postMessage({ type: "warn", text: `Cannot read ${file.name}.` }),
    );
    reader.readAsDataURL(file);
  }
}
