/** The conversation so far. Gives each event to its lane or its call. */

import type { AgentEvent } from "../src/protocol";
import { Call } from "./call";
import { element } from "./dom";
import { Lane } from "./lane";
import { forgetMissingFiles } from "./links";

export class Transcript {
  readonly root = element("div", "transcript");
  private readonly calls = new Map<string, Call>();
  private readonly lanes = new Map<string | null, Lane>();

  constructor() {
    this.root.role = "log";
    this.root.ariaLabel = "Conversation";
  }

  add(events: AgentEvent[]): void {
    for (const event of events) this.route(event);
    for (const lane of this.lanes.values()) lane.draw();
  }

  abandonCalls(): void {
    for (const call of this.calls.values()) call.abandon();
  }

  private route(event: AgentEvent): void {
    switch (event.type) {
      case "session":
        this.root.replaceChildren();
        this.calls.clear();
        this.lanes.clear();
        break;
      case "tool_call":
        this.start(event);
        break;
      case "tool_output":
        this.calls.get(event.callId)?.write(event.text);
        break;
      case "tool_result":
        (this.calls.get(event.callId) ?? this.start(event)).finish(event);
        forgetMissingFiles();
        break;
      case "usage":
        this.lane(event.parent).endReply();
        break;
      default:
        this.lane(event.parent).add(event);
    }
  }

  private start({ callId, title, parent }: { callId: string; title: string; parent: string | null }): Call {
    const call = new Call(title);
    this.lane(parent).endReply(call.root);
    this.calls.set(callId, call);
    // Some models use a call's id again in a later reply.
    this.lanes.get(callId)?.draw();
    this.lanes.delete(callId);
    return call;
  }

  private lane(parent: string | null): Lane {
    const home = parent === null ? undefined : this.calls.get(parent)?.nested;
    const lane = this.lanes.get(parent) ?? new Lane(home ?? this.root);
    this.lanes.set(parent, lane);
    return lane;
  }
}
