"""What a user's function raises fails the test, and a script that contradicts its request is reported."""


def test_whatever_a_function_raises_fails_its_test(project):
    project.tests("""
        def insists(request):
            assert request.text == "Bye"

        def test_swallowed(gemini_mock):
            gemini_mock.reply(insists)
            assert ask() is None

        def test_passed_on(gemini_mock):
            gemini_mock.reply(text="Hello.", when=lambda request: 1 / 0)
            raise RuntimeError(generate(gemini_mock).message)

        @pytest.mark.parametrize("outcome", [pytest.fail, pytest.skip, pytest.xfail, pytest.exit])
        def test_outcome(gemini_mock, outcome):
            gemini_mock.reply(lambda request: outcome("my own reason"))
            ask()

        def test_the_server_goes_on(gemini_mock):
            gemini_mock.reply(lambda request: request.text * 2)
            assert ask() == "HiHi"
    """)
    result = project.run()
    result.assert_outcomes(failed=6, passed=1)
    result.stdout.fnmatch_lines(
        [
            '*File "test_app.py", line *, in insists',
            '*assert request.text == "Bye"',
            "*AssertionError: assert 'Hi' == 'Bye'",
            "*the `when` function of reply() at test_app.py:* (reply 1) raised ZeroDivisionError.",
            "*ZeroDivisionError: division by zero",
            "*Skipped: my own reason",
        ]
    )


def test_deleting_the_tools_is_noticed(project):
    project.tests("""
        def test_warned(gemini_mock):
            gemini_mock.reply(calls=[{"name": "lookup"}])
            generate(gemini_mock)

        def test_expected(gemini_mock):
            gemini_mock.configure(strict=True)
            gemini_mock.expect_refusal("script-undeclared-call")
            gemini_mock.reply(calls=[{"name": "lookup"}])
            assert generate(gemini_mock).status == 400
    """)
    result = project.run()
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["*script-undeclared-call*declares no functions*"])
