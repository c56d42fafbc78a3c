"""The child process that serves the weights on a loopback port.

It reads one JSON line of options, answers with one JSON line, and exits when its standard input
closes, which it does however the parent ends.
"""

import json
import os
import sys
import threading
from typing import Any

import psutil
import xllamacpp


def _threads() -> int:
    """Physical cores, as far as this process may use them: hyperthreads only slow it down."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(psutil.cpu_count(logical=False) or 1, allowed or 1)


def _serve(options: dict[str, Any]) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = options["weights"]
    params.n_ctx = options["context_tokens"]
    params.n_parallel = 1
    params.cache_ram_mib = 512
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    # Cancelling takes effect between batches.
    params.n_batch = 64
    if sys.platform != "darwin":  # On a processor it slows short questions, and all writing.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [options["token"]]
    params.slot_save_path = options["states"]
    params.ui = False
    params.warmup = False
    return xllamacpp.Server(params)


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    options = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()
    server = _serve(options)
    features = [each.split(" = ")[0] for each in xllamacpp.get_system_info().split("|")]
    answer = {
        "address": server.listening_address,
        "threads": _threads(),
        "version": xllamacpp.__version__,
        "features": " ".join(each.split(":")[-1].strip() for each in features).strip(),
    }
    print(json.dumps(answer), file=answers, flush=True)
    watcher.join()


if __name__ == "__main__":
    main()
