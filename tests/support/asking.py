"""A run in which the model puts three questions, for each front end to answer in its own way."""

from tests.support.model import calls, says

DATABASE, CACHE, NAME = "Which database?", "Which cache?", "What shall it be called?"
ENDING = "All is decided."


def script(model):
    """To be answered with the choice Postgres, then `Valkey` and `marsh` in the user's own words."""
    model.script(
        calls("ask_user", question=DATABASE, choices=["SQLite", "Postgres"]),
        calls("ask_user", question=CACHE, choices=["Redis", "None"]),
        calls("ask_user", question=NAME),
        says(ENDING),
    )


def was_answered(model):
    told = [result.removeprefix("The user answered: ") for result in model.requests[-1].tool_results]
    return told == ["Postgres", "Valkey", "marsh"]
