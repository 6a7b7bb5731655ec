import unittest

from tinyllm.ci import register_cuda_ci
from tinyllm.kernels import attend

register_cuda_ci(est_time=8, stage="nightly", runner_config="1-gpu")


class TestLongContext(unittest.TestCase):
    def test_equal_keys_average_the_values(self):
        n = 20_001
        [value] = attend([1], keys=[[1]] * n, values=[[i] for i in range(n)])
        self.assertAlmostEqual(value, 10_000, places=3)


if __name__ == "__main__":
    unittest.main()
