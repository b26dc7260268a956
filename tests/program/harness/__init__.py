"""What the program tests share: the program, source databases and outside readers."""

import pytest

pytest.register_assert_rewrite("harness.case_player")
