<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="1" failures="1" skipped="1" tests="4" time="0.161" timestamp="2026-12-25T08:07:08.632556" hostname="sandbox"><testcase classname="" name="tests.test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/workspace/tests/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.11/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
tests/test_broken.py:1: in &lt;module&gt;
    import absent
E   ModuleNotFoundError: No module named 'absent'</error></testcase><testcase classname="tests.test_cart.TestEmpty" name="test_adds" time="0.005" /><testcase classname="tests.test_cart.TestFull" name="test_adds" time="0.001"><failure message="AssertionError: #x1B[31mwrong total#x1B[0m&#10;assert (1 + 1) == 3">self = &lt;test_cart.TestFull object at 0x7f4359496350&gt;

    def test_adds(self):
&gt;       assert 1 + 1 == 3, "\x1b[31mwrong total\x1b[0m"
E       AssertionError: #x1B[31mwrong total#x1B[0m
E       assert (1 + 1) == 3

tests/test_cart.py:9: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_ships" time="0.001"><skipped type="pytest.skip" message="no carrier">/workspace/tests/test_cart.py:11: no carrier</skipped></testcase></testsuite></testsuites>