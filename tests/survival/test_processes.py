"""Threads, child processes, interruptions and the end of the interpreter."""

import signal
import sys

import pytest


def test_many_threads_at_once(run):
    script = """
    from concurrent.futures import ThreadPoolExecutor
    with ThreadPoolExecutor(16) as pool:
        print(sum(pool.map(work, range(64))))
    """
    assert run(script) == str(sum(range(64)))


@pytest.mark.parametrize("method", ["spawn"] if sys.platform == "win32" else ["fork", "spawn"])
def test_a_pool_after_the_parent_has_run_kernels(run, method):
    script = f"""
    import multiprocessing, threading

    def in_child(x):
        work()
        return x * 2, threading.active_count() > 1

    if __name__ == "__main__":
        work()
        with multiprocessing.get_context("{method}").Pool(2) as pool:
            results = pool.map(in_child, tl.unstack(tl.range(4)))
        work()
        print([int(x) for x, _ in results], all(threaded for _, threaded in results))
    """
    assert run(script) == "[0, 2, 4, 6] True"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one child")
def test_the_library_works_after_ctrl_c(start, finish):
    process = start("""
    import signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    work()
    x = tl.ones([1500, 1500])
    for _ in range(10):
        try:
            for step in range(10**9):
                x = tl.transpose(x + x) - x
                if step == 2:
                    print("busy", flush=True)
        except KeyboardInterrupt:
            work()
    print(float(tl.reduce_sum(x)))
    """)
    for _ in range(10):
        assert process.stdout.readline() == "busy\n"
        process.send_signal(signal.SIGINT)
    assert finish(process) == str(1500.0**2)


@pytest.mark.parametrize("before", ["work()", "pass"])
def test_a_call_at_exit(run, before):
    script = f"""
    import atexit
    {before}
    atexit.register(lambda: print(work(7)))
    """
    assert run(script) == "7"


def test_a_call_while_the_modules_are_torn_down(run):
    script = """
    import os

    class Straggler:
        def __del__(self, write=os.write):
            write(1, b"%d" % int(self.total(self.x + self.x)))

    late = Straggler()
    late.total, late.x = tl.reduce_sum, tl.ones([1000, 1000])
    int(late.total(late.x + late.x))
    """
    assert run(script) == "2000000"
