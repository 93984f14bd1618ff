"""Settings as plain typed data, a file for each subject. Their keys share one level."""

from ghostline_lsp.settings.agent import AgentSettings
from ghostline_lsp.settings.completion import CompletionSettings
from ghostline_lsp.settings.context import ContextSettings
from ghostline_lsp.settings.editing import EditingSettings
from ghostline_lsp.settings.general import GeneralSettings
from ghostline_lsp.settings.models import ModelSettings
from ghostline_lsp.settings.safety import SafetySettings
from ghostline_lsp.settings.tools import ToolSettings


class Settings(
    GeneralSettings,
    CompletionSettings,
    ToolSettings,
    ContextSettings,
    AgentSettings,
    EditingSettings,
    SafetySettings,
    ModelSettings,
):
    """All of them."""
