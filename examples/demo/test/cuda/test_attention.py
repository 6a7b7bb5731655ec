import unittest

from tinyllm.ci import register_cuda_ci
from tinyllm.kernels import attend

register_cuda_ci(est_time=5, stage="base", runner_config="1-gpu")


class TestAttention(unittest.TestCase):
    def test_looks_up_the_matching_key(self):
        [value] = attend([30, 0], keys=[[1, 0], [0, 1]], values=[[7], [9]])
        self.assertAlmostEqual(value, 7)


if __name__ == "__main__":
    unittest.main()
