import unittest

from tinyllm.ci import register_npu_ci
from tinyllm.kernels import rms_norm

register_npu_ci(est_time=4, stage="base", runner_config="1-npu")


class TestRMSNorm(unittest.TestCase):
    def test_unit_mean_square(self):
        self.assertAlmostEqual(sum(v * v for v in rms_norm([3, -4, 12])) / 3, 1)

    def test_zeros(self):
        self.assertEqual(rms_norm([0, 0]), [0, 0])


if __name__ == "__main__":
    unittest.main()
