"""Draws as Arrow files, opened by pandas and PyArrow, and held to the CSV files of the same seed."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas
import pyarrow.feather
import pytest

from common.commands import refusal, succeed, write

PROGRAM = """
parameters { real a; matrix[2, 3] m; }
model { a ~ normal(0, 1); to_vector(m) ~ normal([1, 2, 3, 4, 5, 6]', 1); }
generated quantities {
  vector[2] log_lik = -square(m[:, 1]);
  array[2] tuple(int, vector[2]) pairs = {(7, m[:, 2]), (8, m[:, 3])};
  real odd = a > 0 ? not_a_number() : negative_infinity();
}
"""


def sampling(stanfuse: Path, folder: Path, name: str, program: str = PROGRAM) -> tuple[str | Path, ...]:
    source = write(folder / "model.stan", program)
    return stanfuse, "sample", source, "--seed", "1", "--device", "host", "--sig-figs", "17", "-o", folder / name


def text_table(path: Path) -> pandas.DataFrame:
    return pandas.read_csv(path, comment="#", dtype=str, na_filter=False).map(float)


def test_other_readers_and_our_commands_find_what_csv_holds(stanfuse: Path, folder: Path) -> None:
    for name in ("csv", "arrow"):
        options = ("--chains", "2", "--warmup", "100", "--draws", "100", "--save-warmup", "--format", name)
        succeed(*sampling(stanfuse, folder, name), *options)
    text, binary = folder / "csv/run-1", folder / "arrow/run-1"
    expected, table = text_table(text / "chain_2.csv"), pyarrow.feather.read_table(binary / "chain_2.arrow")
    table.validate(full=True)
    assert b"seed = 1\n" in table.schema.metadata[b"stanfuse:comments"]
    for name in ("lp__", "treedepth__", "a", "odd", "pairs.2:1"):
        np.testing.assert_array_equal(
            pandas.read_feather(binary / "chain_2.arrow", columns=[name])[name], expected[name]
        )
    assert table.field("m").metadata == {b"stanfuse:shape": b"[2,3]"}
    m = np.stack(table.to_pandas()["m"]).reshape(200, 2, 3)
    for row, column in np.ndindex(2, 3):
        np.testing.assert_array_equal(m[:, row, column], expected[f"m.{row + 1}.{column + 1}"])
    np.testing.assert_array_equal(np.stack(table.to_pandas()["pairs.2:2"]), m[:, :, 2])

    for words in (("summary",), ("summary", "--csv", "-v", "m[2,1]", "-v", "pairs"), ("loo", "--threads", "1")):
        assert succeed(stanfuse, *words, ".", cwd=binary) == succeed(stanfuse, *words, ".", cwd=text)
    succeed(stanfuse, "generate", binary, "--format", "arrow")
    later = pandas.read_feather(binary / "generated/run-1/chain_2.arrow")
    np.testing.assert_allclose(np.stack(later["log_lik"]), -(m[100:, :, 0] ** 2))

    succeed(stanfuse, "build", folder / "model.stan")
    succeed(folder / "model", "generate_quantities", "fitted_params=chain_2.arrow", cwd=binary)
    np.testing.assert_allclose(text_table(binary / "output.csv")["pairs.1:2.2"], m[:, 1, 1], rtol=1e-7)
    succeed(folder / "model", "log_prob", "constrained_params=chain_2.arrow", cwd=binary)
    np.testing.assert_allclose(text_table(binary / "output.csv")["lp__"], expected["lp__"], rtol=1e-7)


def test_the_closing_summary_reads_the_start_of_a_long_variable(stanfuse: Path, folder: Path) -> None:
    program = "parameters { real a; } model { a ~ normal(0, 1); } generated quantities { "
    program += "vector[7000] v = a * linspaced_vector(7000, 1, 7000); }"
    options = ("--chains", "1", "--warmup", "50", "--draws", "20", "--format")
    text, binary = (succeed(*sampling(stanfuse, folder, name, program), *options, name) for name in ("csv", "arrow"))
    assert "v[38]" in text
    assert binary[binary.index("variable") :].split("\n\n")[0] == text[text.index("variable") :].split("\n\n")[0]


def test_a_kill_and_a_full_disk_lose_nothing(stanfuse: Path, folder: Path) -> None:
    options = ("--chains", "1", "--warmup", "100", "--draws", "30000", "--keep", "m", "--format", "arrow")
    succeed(*sampling(stanfuse, folder, "whole"), *options)
    whole = pyarrow.feather.read_table(folder / "whole/run-1/chain_1.arrow")
    words = (*sampling(stanfuse, folder, "broken"), "--checkpoint", "0.002")
    file = folder / "broken/run-1/chain_1.arrow"

    limited = ("bash", "-c", 'ulimit -f 500; exec "$@"', "-")
    assert "cannot write" in refusal(*limited, *words, *options)
    saved = pyarrow.ipc.open_stream(file.read_bytes()[8:]).read_all()
    assert len(saved) > 0 and saved.equals(whole[: len(saved)])
    assert f"1 chain of {len(saved)} draws" in succeed(stanfuse, "summary", file)

    with subprocess.Popen([*words, "--resume"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while file.stat().st_size < 1_000_000 and child.poll() is None:
            time.sleep(0.001)
        child.send_signal(signal.SIGKILL)
    assert "it ran with --format 'arrow', not 'csv'" in refusal(*words, "--resume", "--format", "csv")
    for _ in range(2):
        succeed(*sampling(stanfuse, folder, "broken"), "--resume")
        assert pyarrow.feather.read_table(file).equals(whole)


@pytest.fixture
def chain(stanfuse: Path, folder: Path) -> Path:
    succeed(*sampling(stanfuse, folder, "draws"), "--chains", "1", "--draws", "50", "--format", "arrow")
    return folder / "draws/run-1/chain_1.arrow"


def test_a_file_that_is_cut_short_damaged_or_foreign_is_told_apart(stanfuse: Path, chain: Path) -> None:
    sound, table = chain.read_bytes(), pyarrow.feather.read_table(chain)
    footer = int.from_bytes(sound[-10:-6], "little") + 18
    first_batch = 16 + int.from_bytes(sound[12:16], "little")
    for rest in (0, 5, 100):
        chain.write_bytes(sound[:-footer] + sound[first_batch : first_batch + rest])
        assert "1 chain of 50 draws" in succeed(stanfuse, "summary", chain)

    for place, message in ((16, "damaged at byte 8"), (first_batch + 8, f"damaged at byte {first_batch}")):
        chain.write_bytes(sound[:place] + b"\x7f" * 8 + sound[place + 8 :])
        assert message in refusal(stanfuse, "summary", chain)

    for changed, compression, message in (
        (table, "zstd", "has been compressed"),
        (table.replace_schema_metadata({}), "uncompressed", "an Arrow file that stanfuse did not write"),
        (
            table.replace_schema_metadata({"stanfuse:version": "2"}),
            "uncompressed",
            "version 2, and this stanfuse reads 1",
        ),
        (table.append_column("note", [["x"] * 50]), "uncompressed", "the field 'note' is neither"),
    ):
        pyarrow.feather.write_feather(changed, chain, compression=compression)
        assert message in refusal(stanfuse, "summary", chain)
