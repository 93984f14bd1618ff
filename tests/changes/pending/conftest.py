import pytest

from ghostline_lsp.server.sync.editor import LspEditor
from tests.simulation.editors import PLUGIN, SimulatedEditor
from tests.support.inline import InlineDesk
from tests.support.sandbox import sandbox

__all__ = ["sandbox"]


@pytest.fixture
def start_desk(start_bench, project):
    async def start(**settings):
        editor = SimulatedEditor(PLUGIN)
        bench = await start_bench(wire="ollama", editor=LspEditor(editor), diagnosticsWait=0, **settings)
        return InlineDesk(bench, editor, project)

    return start


@pytest.fixture
async def desk(start_desk):
    return await start_desk()
