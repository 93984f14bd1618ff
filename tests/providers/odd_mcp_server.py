"""An MCP server whose schemas services refuse. It is written without the SDK, which would mend them."""

import json
import sys

TEXT = {"type": "string"}
SCHEMAS = {
    "tag": {"properties": {"labels": {"type": "array"}}},
    "query": {"properties": {"$top": {"type": "integer"}, "where": {"properties": {"a[b]": TEXT}}}},
    "open": {"properties": {"path": {**TEXT, "required": True}}},
    "find": {"anyOf": [{"properties": {"id": TEXT}, "required": ["id"]}, {"properties": {"title": TEXT}}]},
}


def answer(method, params):
    if method == "initialize":
        info = {"name": "odd", "version": "1"}
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": info,
        }
    if method == "tools/list":
        return {"tools": [{"name": n, "inputSchema": {"type": "object", **s}} for n, s in SCHEMAS.items()]}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": json.dumps(params["arguments"])}]}
    return None


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = answer(message["method"], message.get("params"))
            outcome = (
                {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
            )
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome}), flush=True)
