"""Plots the table that versus_jax.py prints for one model at several sizes: plot_scaling.py OUT.png < table"""

import sys

import matplotlib.pyplot as plt


def main() -> None:
    lines = sys.stdin.read().splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines if line.startswith("|"))
    sizes, *columns = ([float(row[k].replace(",", "")) for row in rows] for k in range(1, len(header) - 1))
    figure, axes = plt.subplots(figsize=(7, 4.2), layout="constrained")
    for name, times in zip(header[2:], columns, strict=False):
        is_jax = name.startswith("JAX")
        axes.loglog(sizes, times, "--" if is_jax else "-", marker="o", label=name if is_jax else f"stanfuse, {name}")
    axes.set(xlabel="rows", ylabel="microseconds per gradient", title=f"{rows[0][0].strip('`')}: {lines[0]}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    main()
