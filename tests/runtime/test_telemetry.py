import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support import calls, says


@pytest.fixture
def collector(monkeypatch):
    """The bodies that a real OTLP/HTTP exporter has sent, by path."""
    received = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received[self.path] = received.get(self.path, b"") + body  # joined protobuf messages merge
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield received
        server.shutdown()


@pytest.fixture
def run(start_bench, model):
    async def run(**settings):
        bench = await start_bench(wire="ollama", **settings)
        model.script(calls("delegate", task="Look"), calls("read_file", path="private.txt"))
        model.otherwise = says("A private answer.")
        await bench.ask("A private prompt")
        if bench.project.telemetry:
            await bench.project.telemetry.aclose()

    return run


async def test_a_run_is_a_tree_of_spans_with_metrics_and_no_text(run, collector):
    await run(telemetry="on")

    traces = ExportTraceServiceRequest.FromString(collector["/v1/traces"]).resource_spans
    spans = {span.span_id: span for each in traces for scope in each.scope_spans for span in scope.spans}
    agent, delegate, chat = "invoke_agent ghostline", "execute_tool delegate", "chat scripted"
    tree = [(span.name, span.parent_span_id and spans[span.parent_span_id].name) for span in spans.values()]
    assert tree == [
        *[(chat, agent), (chat, delegate), ("execute_tool read_file", delegate), (chat, delegate)],
        *[(delegate, agent), (chat, agent), (agent, b"")],
    ]
    first, _, read, *_ = ({each.key: each.value for each in span.attributes} for span in spans.values())
    assert (first["gen_ai.usage.input_tokens"].int_value, read["error.type"].string_value) == (100, "error")
    [measured] = ExportMetricsServiceRequest.FromString(collector["/v1/metrics"]).resource_metrics
    metrics = {each.name: each for scope in measured.scope_metrics for each in scope.metrics}
    assert [point.sum for point in metrics["gen_ai.client.token.usage"].histogram.data_points] == [400, 40]
    assert b"private" not in b"".join(collector.values())


async def test_text_is_exported_when_asked_for(run, collector):
    await run(telemetry="content")

    assert all(
        text in collector["/v1/traces"] for text in (b"private prompt", b"private.txt", b"private answer")
    )


async def test_nothing_is_exported_by_default(run, collector):
    await run()

    assert collector == {}
