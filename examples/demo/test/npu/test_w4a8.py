import unittest

from tinyllm.ci import register_npu_ci
from tinyllm.kernels import quantize

register_npu_ci(est_time=5, stage="base", runner_config="1-npu", disabled="quantize has no 4-bit mode")


class TestW4A8(unittest.TestCase):
    def test_codes_fit_four_bits(self):
        codes, _ = quantize([0.3, -1.7, 0.02])
        self.assertLessEqual(max(map(abs, codes)), 7)


if __name__ == "__main__":
    unittest.main()
