"""The embedded runtime beside llama.cpp built for this processor, on one file, by turns.

CMAKE_ARGS=-DGGML_NATIVE=ON pip install --no-binary llama-cpp-python llama-cpp-python
python benchmarks/native.py MODEL.gguf
"""

import asyncio
import inspect
import sys
import textwrap
import time
from pathlib import Path
from statistics import median

import httpx2
import llama_cpp
import psutil

from sr_lsp.model.embedded.process import Runtime, start_runtime

PROMPT, WRITTEN, ROUNDS = inspect.getsource(textwrap)[:1000], 32, 3


def of_the_wheel(runtime: Runtime) -> tuple[float, float]:
    asked = {"prompt": PROMPT, "n_predict": WRITTEN, "ignore_eos": True, "cache_prompt": False}
    headers = {"Authorization": f"Bearer {runtime.token}"}
    address = f"{runtime.base_url.removesuffix('/v1')}/completion"
    answer = httpx2.post(address, json=asked, headers=headers, timeout=300, trust_env=False)
    timings = answer.json()["timings"]
    return timings["prompt_per_second"], timings["predicted_per_second"]


def of_the_build(model: llama_cpp.Llama) -> tuple[float, float]:
    tokens, started = model.tokenize(PROMPT.encode()), time.perf_counter()
    model.reset()
    model.eval(tokens)
    halfway = time.perf_counter()
    for each in tokens[:WRITTEN]:
        model.eval([each])
    return len(tokens) / (halfway - started), WRITTEN / (time.perf_counter() - halfway)


async def main(weights: Path) -> None:
    threads = min(psutil.cpu_count(logical=False), len(psutil.Process().cpu_affinity()))
    built = llama_cpp.Llama(str(weights), n_threads=threads, n_threads_batch=threads, verbose=False)
    runtime = await start_runtime(weights, 2048)
    try:
        rounds = [(*of_the_wheel(runtime), *of_the_build(built)) for _ in range(ROUNDS)]
    finally:
        await runtime.stop()
    rates = [median(each) for each in zip(*rounds, strict=True)]
    print(f"wheel: {runtime.summary}\nbuild: {llama_cpp.llama_print_system_info().decode()}")
    for name, ours, theirs in zip(("reads", "writes"), rates[:2], rates[2:], strict=True):
        print(f"{name} {ours / theirs:.2f} times as fast ({ours:.1f} and {theirs:.1f} tokens/s)")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]))) if sys.argv[1:] else sys.exit(__doc__)
