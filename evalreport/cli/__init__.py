"""The command line. Commands import their implementations lazily, to start quickly."""

import atexit
import gc
import io
import sys
from importlib import import_module

from evalreport.cli.program import app
from evalreport.core.errors import BAD_INPUT, FAILED, EvalreportError, FitFailed
from evalreport.core.limits import memory_limit

_SHORTAGES = (MemoryError, ImportError, OSError, RuntimeError, SystemError)

# In the order of `--help`.
for _module in ("build", "serve", "init", "diff", "export", "fit", "tools"):
    import_module(f"{__name__}.{_module}")


def main() -> None:
    # The libraries create millions of long-lived objects, so collect garbage less often.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="evalreport")
    except EvalreportError as error:
        from evalreport.core import terminal

        terminal.say(*terminal.errors(error), error=True)
        sys.exit(FAILED if isinstance(error, FitFailed) else BAD_INPUT)
    except Exception as error:
        # Under a memory limit, imports and new threads fail with errors other than MemoryError.
        limit = memory_limit() if isinstance(error, _SHORTAGES) else None
        if not (limit or isinstance(error, MemoryError)):
            raise
        cause = f"most likely for want of memory, under {limit}" if limit else "out of memory"
        print(
            f"error: stopped by {type(error).__name__}, {cause}. Allow more, or lower -j. Finished "
            "fits stay in the cache.",
            file=sys.stderr,
        )
        sys.exit(BAD_INPUT)
