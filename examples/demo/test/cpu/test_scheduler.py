import unittest

from tinyllm.ci import register_cpu_ci
from tinyllm.serving import batches

register_cpu_ci(est_time=3, stage="base", runner_config="cpu")


class TestScheduler(unittest.TestCase):
    def test_keeps_the_budget(self):
        self.assertEqual(batches([3, 4, 2, 8], budget=8), [[3, 4], [2], [8]])

    def test_refuses_a_long_prompt(self):
        with self.assertRaises(ValueError):
            batches([9], budget=8)


if __name__ == "__main__":
    unittest.main()
