"""What a session's setup asks for. A value of the wrong type counts as absent, since its rule may be switched off."""

from collections.abc import Iterable

from ..request import Request
from ..wire import Json, as_list
from ..wishes import response_format
from .families import family_of
from .frames import object_at, text_at

_USUAL_SILENCE_MS = 800


class Setup:
    def __init__(self, request: Request) -> None:
        """`request` is the setup, or any turn that follows it."""
        settings = request.settings
        self.speaks = "text" not in response_format(request).modalities
        self.transcribes_input = settings.get("inputAudioTranscription") is not None
        self.transcribes_output = self.speaks and settings.get("outputAudioTranscription") is not None
        self.wants_handles = settings.get("sessionResumption") is not None
        self.handle = text_at(settings, "sessionResumption", "handle")
        self.opens_with_history = bool(object_at(settings, "historyConfig").get("initialHistoryInClientContent"))

        handling = text_at(settings, "realtimeInputConfig", "activityHandling")
        self.speech_interrupts = handling.upper() != "NO_INTERRUPTION"
        detection = object_at(settings, "realtimeInputConfig", "automaticActivityDetection")
        self.detects_speech = not detection.get("disabled")
        self.silence_ms = _silence_ms(detection)
        self._request = request

    def runs_in_background(self, names: Iterable[str]) -> bool:
        """Whether the turn goes on without the results of these functions."""
        request = self._request
        if not family_of(request.model, request.route.vertex).has_background_calls:
            return False
        non_blocking = set()
        for tool in as_list(request.settings.get("tools")):
            for function in as_list(object_at(tool).get("functionDeclarations")):
                if text_at(function, "behavior") == "NON_BLOCKING":
                    non_blocking.add(text_at(function, "name"))
        return non_blocking.issuperset(names)


def _silence_ms(detection: Json) -> int:
    asked = detection.get("silenceDurationMs")
    if type(asked) is int and asked > 0:
        return asked
    return _USUAL_SILENCE_MS
