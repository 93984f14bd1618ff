"""One scene for every editor: complete a line, rename a parameter, take the next edit, finish the rest."""

from tests.support.model import calls, says

GAP = "".join(f"RATE_{number} = {number}\n" for number in range(60))
CALL = "print(total(price=3))"
FILES = {
    "till.py": f"def total(price):\n    tax = 1\n\n\n{GAP}{CALL}\n",
    "stall.py": "total(price=4)\n",
}
COMPLETION = " + round(price * 0.2)\n    tip = 2\n    return price + tax + tip"
SETTINGS = {"completionModel": "filler", "completionApi": "completions", "nextEditModel": "guesser"}


def stage(project, model):
    for name, text in FILES.items():
        (project / name).write_text(text)
    model.otherwise = _reply


def _reply(request):
    if request.body["model"] == "filler":
        return says(COMPLETION if request.body["prompt"].endswith("tax = 10") else "")
    if request.body["model"] == "guesser":
        block = f"<<<<<<< SEARCH\n{CALL}\n=======\n{CALL.replace('price', 'prices')}\n>>>>>>> REPLACE"
        return says(block if "+def total(prices):" in request.text else "NONE")
    if request.tool_results:
        return says("Renamed.")
    assert "+def total(prices):" in request.text
    return calls("edit_file", path="stall.py", edits=[{"old": "price", "new": "prices"}])
