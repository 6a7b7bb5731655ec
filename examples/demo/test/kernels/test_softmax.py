import unittest

from tinyllm.ci import register_cuda_ci, register_npu_ci
from tinyllm.kernels import softmax

register_cuda_ci(est_time=3, stage="base", runner_config="1-gpu")
register_npu_ci(est_time=3, stage="base", runner_config="1-npu")


class TestSoftmax(unittest.TestCase):
    def test_sums_to_one(self):
        self.assertAlmostEqual(sum(softmax([0.5, -2, 3])), 1)

    def test_large_logits(self):
        self.assertEqual(softmax([1000, 1000]), [0.5, 0.5])


if __name__ == "__main__":
    unittest.main()
