import unittest

from tinyllm.ci import register_cpu_ci
from tinyllm.serving import shared_prefix

register_cpu_ci(est_time=2, stage="base", runner_config="cpu")


class TestPrefixCache(unittest.TestCase):
    def test_partial_hit(self):
        self.assertEqual(shared_prefix([1, 2, 3], [1, 2, 4]), 2)

    def test_full_hit(self):
        self.assertEqual(shared_prefix([1, 2], [1, 2, 4]), 2)


if __name__ == "__main__":
    unittest.main()
