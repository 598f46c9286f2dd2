"""Written kernels on disk: kept, bounded, and harmless when damaged or out of reach."""

SCRIPT = """
from tensorlab._compiler import kernel_files, launching
made, original = [], launching.compiled
launching.compiled = lambda *source: made.append(original(*source)) or made[-1]
kernel_files.MOST_KERNELS = {most}
for number in range({count}):
    result = tl.function(lambda x: x * 2 + float(number))(tl.constant([1.0, 2.0]))
    assert result.numpy().tolist() == [2 + number, 4 + number]
print(sum(len(kernel.stats.cache_misses) for kernel in made))
"""


def test_a_second_process_compiles_nothing_and_damage_costs_one_compilation(
    start, finish, tmp_path
):
    def compilations():
        return int(
            finish(start(SCRIPT.format(most=9, count=1), NUMBA_CACHE_DIR=tmp_path / "cache"))
        )

    assert [compilations(), compilations()] == [1, 0]
    (source,) = (tmp_path / "cache" / "fused").glob("*.py")
    source.write_text("raise SystemExit('a file was trusted')")
    for code in (tmp_path / "cache").rglob("k*.nbc"):
        code.write_bytes(code.read_bytes()[:100])
    assert [compilations(), compilations()] == [1, 0]


def test_a_cache_that_cannot_be_written_costs_a_compilation(start, finish, tmp_path):
    (tmp_path / "file").touch()
    script = SCRIPT.format(most=9, count=1)
    assert finish(start(script, NUMBA_CACHE_DIR=tmp_path / "file" / "cache")).strip() == "1"


def test_the_cache_is_bounded(start, finish, tmp_path):
    finish(start(SCRIPT.format(most=3, count=7), NUMBA_CACHE_DIR=tmp_path / "cache"))
    stems = {path.name.partition(".")[0] for path in (tmp_path / "cache").rglob("k*.*")}
    assert 1 <= len(stems) <= 3
