import unittest

from tinyllm.ci import register_cuda_ci, register_npu_ci
from tinyllm.kernels import matmul

register_cuda_ci(est_time=2, stage="smoke", runner_config="1-gpu")
register_npu_ci(est_time=2, stage="smoke", runner_config="1-npu")


class TestMatmul(unittest.TestCase):
    def test_small(self):
        self.assertEqual(matmul([[1, 2], [3, 4]], [[5], [6]]), [[17], [39]])

    def test_ragged_last_tile(self):
        self.assertEqual(matmul([[1] * 21], [[2]] * 21), [[42]])


if __name__ == "__main__":
    unittest.main()
