"""Compare embedded runtimes on one GGUF file: loading, reading, writing, schema support.

Usage: python benchmarks/runtimes.py MODEL.gguf
Needs: pip install mistralrs openvino-genai
"""

import inspect
import json
import os
import sys
import textwrap
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Chat = Callable[[str, int, dict[str, Any] | None], tuple[str, int, int]]
"""(prompt, token limit, schema) -> (text, tokens read, tokens written)"""

SCHEMA = {
    "type": "object",
    "properties": {"mood": {"enum": ["calm", "tense"]}},
    "required": ["mood"],
    "additionalProperties": False,
}


def xllamacpp_chat(weights: Path) -> Chat:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.n_ctx, params.n_parallel, params.port, params.verbosity = 2048, 1, 0, 0
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = os.cpu_count()
    server = xllamacpp.Server(params)

    def chat(prompt: str, limit: int, schema: dict[str, Any] | None) -> tuple[str, int, int]:
        request = {"messages": [{"role": "user", "content": prompt}], "max_tokens": limit}
        reply = server.handle_chat_completions(
            request | ({"json_schema": schema} if schema else {})
        )
        usage = reply["usage"]
        text = reply["choices"][0]["message"]["content"]
        return text, usage["prompt_tokens"], usage["completion_tokens"]

    return chat


def mistralrs_chat(weights: Path) -> Chat:
    import mistralrs

    runner = mistralrs.Runner(mistralrs.Which.GGUF(str(weights.parent), weights.name))

    def chat(prompt: str, limit: int, schema: dict[str, Any] | None) -> tuple[str, int, int]:
        grammar = {"grammar": json.dumps(schema), "grammar_type": "json_schema"} if schema else {}
        reply = runner.send_chat_completion_request(
            mistralrs.ChatCompletionRequest(
                messages=[{"role": "user", "content": prompt}],
                model="default",
                max_tokens=limit,
                **grammar,
            )
        )
        usage = reply.usage
        return reply.choices[0].message.content, usage.prompt_tokens, usage.completion_tokens

    return chat


def openvino_chat(weights: Path) -> Chat:
    import openvino_genai

    pipeline = openvino_genai.LLMPipeline(str(weights), "CPU", INFERENCE_NUM_THREADS=os.cpu_count())

    def chat(prompt: str, limit: int, schema: dict[str, Any] | None) -> tuple[str, int, int]:
        config = pipeline.get_generation_config()
        config.max_new_tokens = limit
        if schema:
            config.structured_output_config = openvino_genai.StructuredOutputConfig(
                json_schema=json.dumps(schema)
            )
        reply = pipeline.generate([prompt], config)
        usage = reply.perf_metrics
        return reply.texts[0], usage.get_num_input_tokens(), usage.get_num_generated_tokens()

    return chat


def measure(load: Callable[[Path], Chat], weights: Path) -> tuple[float, float, float, bool]:
    launched = time.perf_counter()
    chat = load(weights)
    chat("Hello.", 2, None)
    started = time.perf_counter()
    _, read, _ = chat("Explain:\n" + inspect.getsource(textwrap.dedent)[:1200], 1, None)
    halfway = time.perf_counter()
    _, _, written = chat("Tell a long story.", 64, None)
    ended = time.perf_counter()
    text, _, _ = chat("Describe the sea.", 30, SCHEMA)
    obeyed = json.loads(text).get("mood") in ("calm", "tense")
    return started - launched, read / (halfway - started), written / (ended - halfway), obeyed


def main(weights: Path) -> None:
    baseline = None
    for load in (xllamacpp_chat, openvino_chat, mistralrs_chat):
        with ProcessPoolExecutor(1) as process:
            loading, reading, writing, obeyed = process.submit(measure, load, weights).result()
        baseline = baseline or (reading, writing)
        print(
            f"{load.__name__.removesuffix('_chat'):10} "
            f"loads in {loading:3.0f} s  "
            f"reads {reading:5.1f} tokens/s ({reading / baseline[0]:.2f}x)  "
            f"writes {writing:4.1f} tokens/s ({writing / baseline[1]:.2f}x)  schema: {obeyed}",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
