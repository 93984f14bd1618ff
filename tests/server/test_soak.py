from tests.support.soak import FAULTS, Soak


async def test_each_fault_loses_nothing_and_leaves_nothing(project, model):
    soak = Soak(project, model, seed=1)

    await soak.run(FAULTS)

    assert {("none", "done"), ("dropped stream", "done"), ("cancel", "cancelled")} <= set(soak.outcomes)
    assert soak.filler.requests
