"""The command line, the marker and the ini file."""

import pytest

from support import exchange, write_cassette


@pytest.mark.parametrize(
    ("module", "function", "arguments", "winner"),
    [
        ("", "", [], "one-chunk"),
        ("variant='usage-last'", "", [], "usage-last"),
        ("variant='usage-last'", "variant='no-summary'", [], "no-summary"),
        ("variant='usage-last'", "variant='no-summary'", ["--gemini-variant=keep-alive"], "keep-alive"),
    ],
)
def test_precedence(project, module, function, arguments, winner):
    project.ini("gemini_variant = one-chunk")
    project.tests(f"""
        pytestmark = pytest.mark.gemini_mock({module})

        @pytest.mark.gemini_mock({function})
        def test_it(gemini_mock):
            assert gemini_mock.variant == "{winner}"
    """)
    project.run(*arguments).assert_outcomes(passed=1)


def test_a_switch_can_be_turned_off_again(project):
    project.ini("gemini_repeat = true")
    project.tests("""
        def test_it(gemini_mock):
            gemini_mock.reply(text="Hello.")
            assert ask() == ask()
    """)
    project.run().assert_outcomes(passed=1)
    project.run("--gemini-no-repeat").assert_outcomes(failed=1)


def test_lists_add_up(project):
    recorded = {"contents": [{"role": "user", "parts": [{"text": "2020-01-01 id-1"}]}], "generationConfig": {"seed": 1}}
    write_cassette(project.cassette("test_it"), exchange(recorded, "Hello."))
    project.ini(r"gemini_ignore_patterns = \d{4}-\d\d-\d\d")
    project.tests("""
        @pytest.mark.gemini_mock(ignore_fields="generationConfig.seed")
        def test_it():
            assert ask("2031-12-31 id-2", generationConfig={"seed": 2}) == "Hello."
    """)
    project.run().assert_outcomes(failed=1)
    project.run(r"--gemini-ignore-pattern=id-\d").assert_outcomes(passed=1)


def test_numbers_and_paths_from_the_command_line(project):
    project.write("replies.yaml", "replies: [{text: Hello.}]")
    project.tests("""
        def test_it(gemini_mock):
            assert [ask(), ask(), ask()] == [None, None, "Hello."]
    """)
    arguments = "--gemini-path=replies.yaml", "--gemini-fault=overloaded", "--gemini-fault-times=2"
    project.run(*arguments, "--gemini-delay=0.001").assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("ini", "marker", "argument", "message"),
    [
        ("", "", "--gemini-record=twice", "--gemini-record: *twice*"),
        ("", "", "--gemini-upstream=nowhere", "--gemini-upstream: *base URL*"),
        ("", "", "--gemini-ignore-pattern=(", "--gemini-ignore-pattern: *not a regular expression*"),
        ("", "", "--gemini-delay=soon", "--gemini-delay: expected a number*"),
        ("", "", "--gemini-fault-times=²", "--gemini-fault-times: expected a number*"),
        ("gemini_strict = perhaps", "", "-q", "ini key gemini_strict: *perhaps*"),
        ("gemini_disable_rules = nonesuch", "", "-q", "ini key gemini_disable_rules: unknown rule*"),
        ("gemini_autouse = true\ngemini_paths = gone.yaml", "", "-q", "*gone.yaml*"),
        ("gemini_accept = true\ngemini_record = once", "", "-q", "*`accept` works offline*"),
        ("", "repet=True", "-q", "test_app.py::test_it: *`repet`. Did you mean `repeat`?"),
        ("", "repeat='yes'", "-q", "*(repeat=...): expected True or False*"),
        ("", "variants=['one-chunck']", "-q", "*(variants=...): *Did you mean `one-chunk`?"),
        ("", "variants=3", "-q", "*(variants=...): expected a string*"),
        ("", "7", "-q", "*marker gemini_mock: expected a string*"),
    ],
)
def test_bad_settings_are_usage_errors(project, ini, marker, argument, message):
    project.ini(ini)
    project.tests(f"""
        @pytest.mark.gemini_mock({marker})
        def test_it():
            assert ask()
    """)
    result = project.run(argument)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: {message}"])


def test_bad_files_are_named_without_a_traceback(project):
    project.cassette("test_broken").write_text("interactions: [")
    project.tests("""
        @pytest.mark.gemini_mock("mistyped.yaml")
        def test_missing():
            assert ask()

        def test_broken(gemini_mock):
            assert ask()

        class TestWrong:
            @pytest.fixture
            def gemini_cassette(self):
                return 7

            def test_fixture(self, gemini_mock):
                assert ask()

        def test_sound(gemini_mock):
            gemini_mock.reply(text="Hello.")
            assert ask()
    """)
    result = project.run()
    result.assert_outcomes(errors=3, passed=1)
    result.stdout.fnmatch_lines(["*mistyped.yaml is missing*", "*test_broken.gemini.yaml*", "*a path, not 7."])
    result.stdout.no_re_match_line(r".*\.py:\d")


def test_a_bad_reply_points_at_the_test(project):
    project.tests("""
        def test_it(gemini_mock):
            gemini_mock.reply(txet="Hello.")
    """)
    result = project.run()
    result.stdout.fnmatch_lines([">*gemini_mock.reply(txet=*", "E*txet*"])
    result.stdout.no_fnmatch_line("*server.py*")


@pytest.mark.parametrize("host", ["https://llm.invalid", "llm.invalid:8443", "a.invalid,b.invalid", "a.invalid b"])
def test_a_live_host_that_could_fit_nothing_is_an_error(project, host):
    project.ini(f"gemini_live_hosts = {host}")
    project.tests("def test_it(): pass")
    project.run().stderr.fnmatch_lines(["*gemini_live_hosts: expected one host name*"])


def test_an_unknown_record_mode_lists_the_modes(project):
    project.tests("def test_it(): pass")
    project.run("--gemini-record=all").stderr.fnmatch_lines(["*unknown record mode `all`*new_episodes*rewrite*"])
