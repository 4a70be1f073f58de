"""Times a gradient beside JAX's, in one run, after checking that both give the same one.

JAX is timed from host to host, and in a loop that stays on its device. Our time is always from host to host, and
includes the sampler's. JAX uses a GPU if it finds one; give --device to match.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import jax_models
import workloads
from driver import WORK, Runner, build_ours, source_of

LOOP_STEPS = 20


def median_seconds(action: Callable[[], object], budget: float = 0.5) -> float:
    action()
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_jax(model: str, data: workloads.Data) -> tuple[list[float], workloads.Array, float, float]:
    """A point, the gradient there, and the seconds per gradient from host to host and in a loop."""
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

        return jax.lax.fori_loop(0, LOOP_STEPS, step, (start, jnp.zeros(())))

    point = 0.1 * np.sin(0.7 * np.arange(1, size + 1))
    from_host = median_seconds(lambda: jax.device_get(once(point, arrays)))
    in_loop = median_seconds(lambda: jax.block_until_ready(many(point, arrays))) / LOOP_STEPS
    return point.tolist(), np.asarray(once(point, arrays)[1]), from_host, in_loop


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
    args = parser.parse_args()

    on_gpu = jax.default_backend() == "gpu"
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}")
    if on_gpu:
        print(f"copy bandwidth {copy_bandwidth() / 1e9:,.0f} GB/s")
    print(f"| model | rows | JAX, host to host | JAX, loop | {' | '.join(args.device)} | ratios |")
    print("| --- " * (len(args.device) + 5) + "|")
    ratios: list[tuple[float, float]] = []
    for model in args.models:
        executable = args.built.resolve() / model if args.built else build_ours(source_of(model), WORK / model)
        for rows in args.rows:
            data = workloads.simulate(model, rows)
            point, expected, from_host, in_loop = time_jax(model, data)
            with tempfile.TemporaryDirectory() as folder:
                workloads.write_json(data, path := Path(folder, "data.json"))
                runners = [Runner(executable, path, {"STANFUSE_DEVICE": device}) for device in args.device]
                np.testing.assert_allclose(runners[0].gradient(point), expected, atol=1e-9 * abs(expected).max())
                # Sized from JAX's time, so that a large file is read once. The warm-up lets `auto` settle.
                steps = min(1 / in_loop, 20_000)
                ours = [
                    runner.seconds_per_gradient(0.5) if device == "host" else runner.seconds_per_step(steps, 3 * steps)
                    for device, runner in zip(args.device, runners, strict=True)
                ]
            ratios.append((from_host / ours[0], in_loop / ours[0]))
            cells = " | ".join(f"{seconds * 1e6:,.1f}" for seconds in (from_host, in_loop, *ours))
            print(f"| `{model}` | {rows:,} | {cells} | {ratios[-1][0]:.1f}x, {ratios[-1][1]:.1f}x |", flush=True)
    means = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print("microseconds per gradient; geometric means of the ratios:", ", ".join(f"{mean:.1f}x" for mean in means))


if __name__ == "__main__":
    main()
