"""What runs in the sandbox. It is passed as text, so it may import only the standard library."""

import marshal
import os
import resource
import signal
import sys


def main() -> None:
    request = marshal.loads(sys.stdin.buffer.read())
    for name, most in request["limits"].items():
        limit = getattr(resource, name)
        allowed = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if allowed == resource.RLIM_INFINITY else min(most, allowed),) * 2)

    # All that is needed afterwards is made ready now: the code may use up the memory, or replace a built-in.
    report, write, leave, run = os.dup(1), os.write, os._exit, exec
    started, passed, failed, memory = (request["marks"][name] for name in ("started", "passed", "failed", "memory"))
    module = sys.modules["solution"] = type(sys)("solution")  # not __main__, so a demonstration does not run
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)

    write(report, started)
    signal.setitimer(signal.ITIMER_PROF, request["seconds"])  # of CPU, after which the signal ends this process
    try:
        for part in [compile(source, "solution", "exec") for source in request["sources"]]:
            run(part, module.__dict__)
    except MemoryError:
        write(report, memory)
    except BaseException:
        write(report, failed)
    else:
        write(report, passed)
    leave(0)


if __name__ == "__main__":
    main()
