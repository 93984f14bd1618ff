"""All that a client does with `ghostline/transcript`. It fails on a change that makes no sense."""


class Screen:
    def __init__(self, changes=()):
        self.session_id, self.state, self._items = None, {}, {}
        self.input, self.is_closed = "", False
        for change in changes:
            self.apply(change)

    def apply(self, change):
        match change["op"]:
            case "reset":
                self.session_id, self._items = change["sessionId"], {}
                for item in change["items"]:
                    self._add(item)
            case "add":
                self._add(change["item"])
            case "append":
                self._items[change["id"]]["text"] += change["text"]
            case "replace":
                assert change["item"]["id"] in self._items
                self._items[change["item"]["id"]] = dict(change["item"])
            case "remove":
                del self._items[change["id"]]
            case "state":
                self.state = change
            case "draft":
                self.input = change["text"] + self.input
            case "leave":
                self.is_closed = True

    def items(self, kind=None):
        return [dict(item) for item in self._items.values() if kind in (None, item["kind"])]

    @property
    def lines(self):
        return [item["line"] or item["text"] for item in self.items()]

    def _add(self, item):
        assert item["id"] not in self._items
        assert item["parent"] is None or item["parent"] in self._items
        self._items[item["id"]] = dict(item)
