import pytest
import weather_agent
from google.genai import errors


def test_from_a_cassette(gemini_mock):
    assert "4" in weather_agent.run("Do I need a coat in Oslo?")
    assert gemini_mock.requests[-1].results == {"get_weather": {"celsius": 4}}


def test_the_model_hears_of_a_tools_error(gemini_mock):
    gemini_mock.reply(thought="I need the weather.", calls=[{"name": "get_weather", "args": {"city": "Atlantis"}}])
    gemini_mock.reply(text="I cannot tell.")

    assert weather_agent.run("Weather in Atlantis?") == "I cannot tell."

    first, second = gemini_mock.requests
    assert (first.tools, first.thinking_level) == (["get_weather"], "low")
    assert second.results == {"get_weather": {"error": "no station in Atlantis"}}


@pytest.mark.gemini_mock("scripts/two_cities.yaml", variants=True)
def test_parallel_calls_however_they_are_delivered():
    assert weather_agent.run("Which is warmer, Oslo or Rome?") == "Rome, by 13 °C."


@pytest.mark.gemini_mock(fault="cut")
def test_half_an_answer_is_not_returned(gemini_mock):
    gemini_mock.reply(text=["It is ", "4 °C."])
    with pytest.raises(weather_agent.Unfinished):
        weather_agent.run("Weather in Oslo?")


def test_an_overload_reaches_the_caller(gemini_mock):
    gemini_mock.reply(error={"status": 503})
    with pytest.raises(errors.ServerError):
        weather_agent.run("Weather in Oslo?")


def test_the_loop_ends(gemini_mock):
    gemini_mock.reply(calls=[{"name": "get_weather", "args": {"city": "Oslo"}}], times="always")
    with pytest.raises(weather_agent.Unfinished):
        weather_agent.run("Weather in Oslo?")
    assert len(gemini_mock.requests) == weather_agent.MOST_TURNS
