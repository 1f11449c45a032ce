import re

from pytest_gemini_mock.naming import file_stem


def test_ordinary_names_are_kept():
    assert file_stem("TestAgent.test_loop", "[oslo-2]") == "TestAgent.test_loop[oslo-2]"


def test_odd_ids_get_distinct_portable_files_in_the_folder(project, upstream, record):
    ids = ["a/b", "a:b", "a-b", "../../up", "a::b", "Oslo", "oslo", "OSLO", "é", "è", "x" * 400, "x" * 401, "nul."]
    upstream.reply(text="Hello.", times="always")
    project.tests(f"""
        @pytest.mark.parametrize("text", {ids!r})
        def test_it(gemini_mock, text):
            assert ask(text) == "Hello."
    """)
    project.run(*record()).assert_outcomes(passed=len(ids))
    names = project.files()
    assert len({name.lower() for name in names}) == len(ids)
    assert all(re.fullmatch(r"[\w.\[\]-]{1,130}", name, re.ASCII) for name in names)
    project.run().assert_outcomes(passed=len(ids))
