"""Events as OpenTelemetry spans and metrics, under the GenAI conventions. Loaded only when asked for."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from typing import Any

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from ghostline_lsp import __version__, events
from ghostline_lsp.events import Envelope
from ghostline_lsp.permissions.secrets.redaction import redact

EXPORT_SECONDS = 2
"""A collector that is down must not hold up an editor that is closing."""
SECONDS = [0.01 * 2**power for power in range(17)]
TOKENS = [4**power for power in range(14)]

Attributes = dict[str, Any]


@dataclass
class _Open:
    span: trace.Span
    labels: Attributes
    """Those of its attributes that have few enough values for a metric."""
    started: float = field(default_factory=time.monotonic)


class Telemetry:
    """The standard OTEL_* variables say where it goes. By default that is a collector on this machine."""

    def __init__(self) -> None:
        self.level = "on"
        own = Resource.create({"service.name": "ghostline", "service.version": __version__})
        resource = own.merge(OTELResourceDetector().detect())
        self._traces = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(timeout=EXPORT_SECONDS)))
        reader = PeriodicExportingMetricReader(OTLPMetricExporter(timeout=EXPORT_SECONDS))
        self._metrics = MeterProvider([reader], resource, shutdown_on_exit=False)
        self._tracer, meter = self._traces.get_tracer("ghostline"), self._metrics.get_meter("ghostline")
        self._duration = meter.create_histogram(
            "gen_ai.client.operation.duration", "s", explicit_bucket_boundaries_advisory=SECONDS
        )
        self._tokens = meter.create_histogram(
            "gen_ai.client.token.usage", "{token}", explicit_bucket_boundaries_advisory=TOKENS
        )
        self._cost = meter.create_counter("ghostline.cost", "{USD}")
        self._open: dict[tuple[str, str | None], _Open] = {}
        """By run, and by call within it."""

    def record(self, envelope: Envelope) -> None:
        if (run := envelope.run_id) is None:
            return
        outer = self._open.get((run, envelope.parent))
        match event := envelope.event:
            case events.Prompt() if not outer and self.level != "off":
                opened = self._start("invoke_agent", {"gen_ai.agent.name": "ghostline"}, None)
                opened.span.set_attribute("gen_ai.conversation.id", envelope.session_id or "")
                self._content(opened, "gen_ai.input.messages", _message("user", event.text))
                self._open[run, None] = opened
            case events.Spent() if outer:
                self._model_call(event, outer)
            case events.Retry() if outer:
                outer.span.add_event("ghostline.retry", {"attempt": event.attempt, "seconds": event.seconds})
            case events.ToolStarted() if outer:
                opened = self._start("execute_tool", {"gen_ai.tool.name": event.name}, outer)
                opened.span.set_attribute("gen_ai.tool.call.id", event.call_id)
                self._content(opened, "gen_ai.tool.call.arguments", event.arguments)
                self._open[run, event.call_id] = opened
            case events.ToolFinished() if call := self._open.pop((run, event.call_id), None):
                self._end(call, None if event.status == "ok" else event.status)
            case events.Done() if outer:
                self._content(outer, "gen_ai.output.messages", _message("assistant", event.text))
                self._end(self._open.pop((run, None)), None if event.status == "done" else event.status)

    async def aclose(self) -> None:
        await asyncio.gather(*(asyncio.to_thread(each.shutdown) for each in (self._traces, self._metrics)))

    def _model_call(self, spent: events.Spent, outer: _Open) -> None:
        provider, _, model = spent.model.partition("/")
        labels = {"gen_ai.provider.name": provider, "gen_ai.request.model": model}
        call, used = self._start("chat", labels, outer, ago=spent.seconds), spent.reply
        call.span.set_attributes(
            {
                "gen_ai.usage.input_tokens": used.input_tokens,
                "gen_ai.usage.output_tokens": used.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": used.cached_tokens,
                "gen_ai.usage.cache_creation.input_tokens": used.cache_write_tokens,
            }
        )
        for kind, tokens in (("input", used.input_tokens), ("output", used.output_tokens)):
            self._tokens.record(tokens, call.labels | {"gen_ai.token.type": kind})
        if used.cost:
            self._cost.add(used.cost, call.labels)
        self._end(call, None)

    def _start(self, operation: str, labels: Attributes, outer: _Open | None, ago: float = 0) -> _Open:
        """The last label names the span."""
        labels = {"gen_ai.operation.name": operation} | labels
        span = self._tracer.start_span(
            f"{operation} {[*labels.values()][-1]}",
            trace.set_span_in_context(outer.span) if outer else None,
            trace.SpanKind.CLIENT if operation == "chat" else trace.SpanKind.INTERNAL,
            labels,
            start_time=time.time_ns() - int(ago * 1e9),
        )
        return _Open(span, labels, time.monotonic() - ago)

    def _end(self, opened: _Open, error: str | None) -> None:
        failure = {"error.type": error} if error else {}
        if error:
            opened.span.set_attributes(failure)
            opened.span.set_status(trace.StatusCode.ERROR)
        opened.span.end()
        self._duration.record(time.monotonic() - opened.started, opened.labels | failure)

    def _content(self, opened: _Open, name: str, value: object) -> None:
        if self.level == "content":
            opened.span.set_attribute(name, redact(json.dumps(value)))


def _message(role: str, text: str) -> list[Attributes]:
    return [{"role": role, "parts": [{"type": "text", "content": text}]}]
