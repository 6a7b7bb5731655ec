import unittest

from tinyllm.ci import register_npu_ci
from tinyllm.kernels import quantize

register_npu_ci(est_time=5, stage="base", runner_config="1-npu")


class TestW8A8(unittest.TestCase):
    def test_error_is_half_a_step(self):
        weights = [0.3, -1.7, 0.02]
        codes, scale = quantize(weights)
        for weight, code in zip(weights, codes):
            self.assertLessEqual(abs(weight - code * scale), scale / 2)


if __name__ == "__main__":
    unittest.main()
