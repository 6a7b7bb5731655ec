import unittest

from tinyllm.ci import register_cpu_ci
from tinyllm.text import decode, encode

register_cpu_ci(est_time=1, stage="smoke", runner_config="cpu")


class TestTokenizer(unittest.TestCase):
    def test_round_trip(self):
        self.assertEqual(decode(encode("昇腾 NPU")), "昇腾 NPU")

    def test_half_a_character(self):
        self.assertEqual(decode(encode("昇")[:2]), "\ufffd")


if __name__ == "__main__":
    unittest.main()
