from tests.support.completion import Filler
from tests.support.kills import Killer, busy_settings


async def test_nothing_acknowledged_is_lost_to_a_kill(start_editor, model):
    settings = busy_settings(filler := Filler()) | {"plugin": True}
    killer, editor = Killer(model, seed=1), await start_editor(**settings)
    for _ in range(3):
        await killer.kill(editor)
        editor = await start_editor(**settings)
        await killer.check(editor)
    filler.close()
    assert killer.prompts
