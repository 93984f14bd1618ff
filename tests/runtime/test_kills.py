from tests.support.kills import Killer


async def test_nothing_acknowledged_is_lost_to_a_kill(start_editor, model):
    settings = {"plugin": True, "approval": "auto", "contextTokens": 1_000_000}
    killer, editor = Killer(model, seed=1), await start_editor(**settings)
    for _ in range(3):
        await killer.kill(editor)
        editor = await start_editor(**settings)
        await killer.check(editor)
    assert killer.prompts
