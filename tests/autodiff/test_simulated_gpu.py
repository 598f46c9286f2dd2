from tests.cuda.test_simulator import python


def test_gradients_on_the_simulated_gpu_are_the_cpus():
    options = ["-q", "--tb=short", "--maxfail=5", "-p", "no:cacheprovider"]
    status, output = python("-m", "pytest", *options, "tests/autodiff/on_device.py", simulated=True)
    assert status == 0, output
