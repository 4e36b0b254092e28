"""The entry point: turns errors into messages and exit statuses."""

import gc
import os
import sys

from gbscript.errors import GbscriptError, Interrupted


def main() -> None:
    # Numerical libraries would start a thread for each core, and those spin while a game needs the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading and compiling make many objects and few cycles, so collections can be rare.
    gc.set_threshold(50_000)
    try:
        # Imported here, so that Ctrl-C while they load prints no traceback.
        from gbscript.cli.app import app
        from gbscript.cli.terminal import print_error

        app(prog_name="gbscript")
    except GbscriptError as error:
        print_error(error)
        sys.exit(error.exit_code)
    except BrokenPipeError:
        os._exit(1)  # an ordinary exit would try to flush the closed pipe again
    except KeyboardInterrupt:
        sys.exit(Interrupted.exit_code)
    finally:
        gc.freeze()  # so that the exit does not search the whole heap for cycles
