"""Times a gradient beside JAX's, in one run, after checking that both give the same one.

JAX is timed from host to host, and in a loop that stays on its device. Our time is always from host to host, and
includes the sampler's. JAX uses a GPU if it finds one; give --device to match.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jax_models
import workloads
from driver import Runner, build_ours, source_of


def loop_steps(model: str) -> int:
    """Enough that the call itself, a millisecond on a GPU, does not count against JAX."""
    return 500 if jax.default_backend() == "gpu" and model != "gp" else 20


def median_seconds(action: Callable[[], object], budget: float = 0.5) -> float:
    action()
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


@dataclass
class Case:
    model: str
    rows: int
    from_host: Callable[[], object]
    in_loop: Callable[[], object]
    runners: dict[str, Runner]


def prepare(model: str, rows: int, args: argparse.Namespace, folder: Path) -> Case:
    """Compiles both sides, and holds our gradient on the first device to JAX's."""
    data = workloads.simulate(model, rows)
    data = workloads.unrounded(data) if args.unrounded else data
    path = folder / f"{model}-{rows}.npz"
    np.savez(path, allow_pickle=False, **data)
    density, size = jax_models.flat_density(model, data)
    arrays = {
        name: jnp.asarray(value, dtype=jnp.int32 if value.dtype.kind == "i" else None)
        for name, value in data.items()
        if not isinstance(value, int)
    }
    once = jax.jit(jax.value_and_grad(density))

    @jax.jit
    def many(start: Any, resident: Any) -> Any:
        def step(_: int, state: tuple[Any, Any]) -> tuple[Any, Any]:
            value, gradient = jax.value_and_grad(density)(state[0], resident)
            return state[0] + 1e-15 * gradient, value

        return jax.lax.fori_loop(0, loop_steps(model), step, (start, jnp.zeros(())))

    point = 0.1 * np.sin(0.7 * np.arange(1, size + 1))
    executable = args.built.resolve() / model if args.built else build_ours(source_of(model), folder / path.stem)
    runners = {device: Runner(executable, path, {"STANFUSE_DEVICE": device}) for device in args.device}
    expected = np.asarray(once(point, arrays)[1])
    found = runners[args.device[0]].gradient(point.tolist())
    np.testing.assert_allclose(found, expected, atol=1e-9 * abs(expected).max())
    many.lower(point, arrays).compile()
    return Case(
        model,
        rows,
        lambda: jax.device_get(once(point, arrays)),
        lambda: jax.block_until_ready(many(point, arrays)),
        runners,
    )


def time_case(case: Case, budget: float) -> list[float]:
    """Seconds per gradient: JAX's from host to host and in its loop, then ours on each device."""
    times = [median_seconds(case.from_host, budget), median_seconds(case.in_loop, budget) / loop_steps(case.model)]
    # Sized from JAX's time, so that a large file is read once. A long warm-up lets `auto` settle.
    steps = min(2 * budget / times[1], 20_000)
    for device, runner in case.runners.items():
        if device == "host":
            times.append(runner.seconds_per_gradient(budget))
        else:
            times.append(runner.seconds_per_step(steps, 3 * steps if device == "auto" else steps / 2))
    return times


def copy_bandwidth() -> float:
    """Bytes read and written per second, by a loop on JAX's device over 1 GB."""
    block = jnp.ones(2**27)
    passes = jax.jit(lambda x: jax.lax.fori_loop(0, 100, lambda _, y: y + 1, x))
    return float(200 * block.nbytes / median_seconds(lambda: passes(block).block_until_ready()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[model for model in jax_models.MODELS if model != "gp"])
    parser.add_argument("--rows", type=int, nargs="+", default=[200_000])
    parser.add_argument("--device", nargs="+", default=["auto"], help="values of STANFUSE_DEVICE to time")
    parser.add_argument("--built", type=Path, help="a folder of models that are built already")
    parser.add_argument("--unrounded", action="store_true", help="data in which no two rows are equal")
    parser.add_argument("--seconds", type=float, default=0.5, help="about how long each timing takes")
    args = parser.parse_args()

    on_gpu = jax.default_backend() == "gpu"
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}")
    if on_gpu:
        print(f"copy bandwidth {copy_bandwidth() / 1e9:,.0f} GB/s")
    print(f"| model | rows | JAX, host to host | JAX, loop | {' | '.join(args.device)} | ratios |")
    print("| --- " * (len(args.device) + 5) + "|")
    ratios: list[tuple[float, float]] = []
    with tempfile.TemporaryDirectory() as folder:
        with ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // 2)) as pool:
            cases = [pool.submit(prepare, model, n, args, Path(folder)) for model in args.models for n in args.rows]
        for case in (prepared.result() for prepared in cases):
            times = time_case(case, args.seconds)
            ratios.append((times[0] / times[2], times[1] / times[2]))
            cells = " | ".join(f"{seconds * 1e6:,.1f}" for seconds in times)
            gains = ", ".join(f"{ratio:.1f}x" for ratio in ratios[-1])
            print(f"| `{case.model}` | {case.rows:,} | {cells} | {gains} |", flush=True)
    means = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print("microseconds per gradient; geometric means of the ratios:", ", ".join(f"{mean:.2f}x" for mean in means))


if __name__ == "__main__":
    main()
