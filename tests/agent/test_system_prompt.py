from tests.support import says


async def test_the_system_prompt_can_be_extended_or_replaced(start_bench, model):
    model.otherwise = says("Fine.")
    for settings in ({}, {"appendSystemPrompt": "Rhyme."}, {"systemPrompt": "You are a poet."}):
        await (await start_bench(**settings)).ask("Hi.")
    plain, extended, replaced = (request.body["messages"][0]["content"] for request in model.requests)
    assert extended == f"{plain}\n\nRhyme."
    assert replaced == "You are a poet."
