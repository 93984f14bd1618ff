from tests.support.sandbox import no_sandbox, sandbox

__all__ = ["no_sandbox", "sandbox"]
