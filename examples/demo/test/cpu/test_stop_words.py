import unittest

from tinyllm.ci import register_cpu_ci
from tinyllm.text import cut_at_stop

register_cpu_ci(est_time=1, stage="base", runner_config="cpu")


class TestStopWords(unittest.TestCase):
    def test_earliest_stop_wins(self):
        self.assertEqual(cut_at_stop("a. b\nc", ["\n", "."]), "a")

    def test_no_stop(self):
        self.assertEqual(cut_at_stop("abc", ["."]), "abc")


if __name__ == "__main__":
    unittest.main()
