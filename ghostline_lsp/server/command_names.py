"""The commands that `initialize` advertises. They are listed here so that it need not import them."""

COMMAND_NAMES = tuple(
    f"ghostline.{name}"
    for name in """
        act answer ask cancel complete compact context decide history model.list model.set
        readable redo review send trust undo
        allowed approval index map memory.edit memory.forget memory.list
        comment hunks.keep hunks.list hunks.next hunks.reject hunks.undo
        completion.pause finish nextEdit.dismiss
        session.branches session.delete session.export session.fork session.goto session.import
        session.list session.new session.rename session.resume session.show
        tool.approve tool.list tool.run
    """.split()  # noqa: SIM905
)
