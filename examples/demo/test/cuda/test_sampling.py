import unittest

from tinyllm.ci import register_cuda_ci
from tinyllm.kernels import top_k

register_cuda_ci(est_time=2, stage="base", runner_config="1-gpu")


class TestSampling(unittest.TestCase):
    def test_best_first(self):
        self.assertEqual(top_k([0.1, 0.9, 0.5], 2), [1, 2])

    def test_ties_keep_their_order(self):
        self.assertEqual(top_k([1, 1, 1], 2), [0, 1])


if __name__ == "__main__":
    unittest.main()
