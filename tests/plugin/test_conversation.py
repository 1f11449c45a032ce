"""The calls that a failed test shows."""

AGENT = """
def test_it(gemini_mock):
    gemini_mock.reply("Yes.", times="always")
    for number in range(30):
        ask(f"Question {number + 1}?")
    assert len(gemini_mock.transcript().splitlines()) == 30
    assert False
"""


def test_a_failed_test_shows_its_calls_without_their_middle(project):
    project.tests(AGENT)
    result = project.run("--show-capture=no")
    result.stdout.fnmatch_lines(
        [
            "E*assert False",
            "*- gemini-mock conversation -*",
            '#1 "Question 1?" -> "Yes." sig:*  <- scripted reply() at test_app.py:14 (reply 1)',
            "… calls 6 to 15 are left out",
            '#30 "Question 30?" *',
            "-v shows the calls that are left out.",
        ]
    )


def test_verbose_shows_them_all(project):
    project.tests(AGENT)
    output = project.run("-v").stdout.str()
    assert '#10 "Question 10?"' in output
    assert "left out" not in output


def test_a_miss_and_a_failure_in_teardown_show_them_too(project):
    project.tests("""
    @pytest.fixture
    def untidy(gemini_mock):
        yield
        ask("Goodbye")

    def test_miss(gemini_mock):
        ask("Anyone?")

    def test_teardown(untidy):
        pass
    """)
    result = project.run()
    result.stdout.fnmatch_lines(['#1 "Goodbye" -> 400  <- missed', '#1 "Anyone?" -> 400  <- missed'])


def test_a_test_that_passes_or_sends_nothing_loads_and_shows_nothing(project):
    project.tests("""
    import sys

    def test_passes(gemini_mock):
        gemini_mock.reply("Yes.")
        ask()

    def test_after(gemini_mock):
        print("loaded:", [name for name in sys.modules if name.startswith("gemini_mock.inspector")])
        assert False
    """)
    output = project.spawn("-rA").stdout.str()
    assert "loaded: []" in output
    assert "gemini-mock conversation" not in output
