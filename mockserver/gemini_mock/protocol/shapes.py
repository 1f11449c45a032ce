"""The fields of generateContent and its sister routes: how each is spelled, and which value equals leaving it out.

A field that is missing here counts with whatever value it has, null included, since Gemini may refuse it.

The facts come from Google's discovery document, its protos and google-genai's types. Protobuf cannot tell an empty
list from none, nor an empty string or `false` from none unless the field is declared `optional`. An optional field has
a default here only where Google documents one.

This table is Python and not TOML because every replay needs it, and start-up should not wait for a parser.
"""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace


class Spelling(Struct, frozen=True):
    kind: Literal["plain", "number", "enum", "type", "bytes", "resource", "unread", "object", "map"]
    default: Any = None  # the value that means the same as leaving the field out
    null_is_default: bool = True
    is_list: bool = False
    shape: str = ""  # the entry of SHAPES that describes an object, or the values of a map


PLAIN = Spelling("plain")  # compared as it was sent, whether it is one value or the user's own JSON
TEXT = Spelling("plain", "")
FLAG = Spelling("plain", False)
TEXTS = Spelling("plain", [], is_list=True)
TEXTS_BY_NAME = Spelling("plain", {})
ANY_VALUE = Spelling("plain", null_is_default=False)  # null is one of its values
NUMBER = Spelling("number")
BYTES = Spelling("bytes", "")
RESOURCE = Spelling("resource")  # a name that may start with a Vertex project and location


def _enum(unspecified: str | None = None) -> Spelling:
    return Spelling("enum", unspecified)


def _enums() -> Spelling:
    return Spelling("enum", [], is_list=True)


def _object(shape: str) -> Spelling:
    """An object that means something even when it is empty, as `googleSearch` does."""
    return Spelling("object", shape=shape)


def _group(shape: str) -> Spelling:
    """An object that only holds settings together, so an empty one means nothing."""
    return Spelling("object", {}, shape=shape)


def _objects(shape: str) -> Spelling:
    return Spelling("object", [], is_list=True, shape=shape)


def _always_counts(field: Spelling) -> Spelling:
    """For a field that one of the backends refuses by name, whatever its value."""
    return replace(field, default=None, null_is_default=False)


_PART = {
    "text": PLAIN,  # an empty text still says what kind of part this is
    "thought": FLAG,
    "thoughtSignature": BYTES,
    "inlineData": _object("Blob"),
    "fileData": _object("FileData"),
    "functionCall": _object("FunctionCall"),
    "functionResponse": _object("FunctionResponse"),
    "executableCode": _object("ExecutableCode"),
    "codeExecutionResult": _object("CodeExecutionResult"),
    "toolCall": _object("ToolCall"),
    "toolResponse": _object("ToolResponse"),
    "videoMetadata": _object("VideoMetadata"),
    "mediaResolution": _object("MediaResolution"),
    "partMetadata": PLAIN,
}
_CONTEXT = {
    "model": RESOURCE,
    "contents": _objects("Content"),
    "systemInstruction": _object("SystemInstruction"),
    "tools": _objects("Tool"),
    "toolConfig": _group("ToolConfig"),
}
_EMBEDDING_SETTINGS = {"taskType": _enum("TASK_TYPE_UNSPECIFIED"), "title": PLAIN, "outputDimensionality": NUMBER}

SHAPES: dict[str, dict[str, Spelling]] = {
    "GenerateContentRequest": {
        **_CONTEXT,
        "generationConfig": _group("GenerationConfig"),
        "safetySettings": _objects("SafetySetting"),
        "cachedContent": RESOURCE,
        "continuationToken": TEXT,
        "labels": TEXTS_BY_NAME,
        "serviceTier": _enum("UNSPECIFIED"),
        "store": PLAIN,  # `false` overrides the project's setting
    },
    "CountTokensRequest": {"model": RESOURCE, "contents": _objects("Content"), "generateContentRequest": PLAIN},
    # Messages and parts
    "Content": {"role": TEXT, "parts": _objects("Part")},
    "SystemInstruction": {"role": Spelling("unread", ""), "parts": _objects("Part")},
    "Part": _PART,
    "ConversationPart": {**_PART, "thoughtSignature": TEXT},  # kept as it was sent, since error messages quote it
    "Blob": {"mimeType": TEXT, "data": BYTES},
    "FileData": {"mimeType": TEXT, "fileUri": TEXT},
    "FunctionCall": {"id": TEXT, "name": TEXT, "args": PLAIN},
    "FunctionResponse": {
        "id": TEXT,
        "name": TEXT,
        "response": PLAIN,
        "parts": _objects("FunctionResponsePart"),
        "willContinue": FLAG,
        "scheduling": _enum("SCHEDULING_UNSPECIFIED"),
    },
    "FunctionResponsePart": {"inlineData": _object("Blob"), "fileData": _object("FileData")},
    "ExecutableCode": {"id": TEXT, "code": TEXT, "language": _enum("LANGUAGE_UNSPECIFIED")},
    "CodeExecutionResult": {"id": TEXT, "output": TEXT, "outcome": _enum("OUTCOME_UNSPECIFIED")},
    "ToolCall": {"id": TEXT, "toolName": TEXT, "toolType": _enum("TOOL_TYPE_UNSPECIFIED"), "args": PLAIN},
    "ToolResponse": {"id": TEXT, "toolType": _enum("TOOL_TYPE_UNSPECIFIED"), "response": PLAIN},
    "VideoMetadata": {"startOffset": PLAIN, "endOffset": PLAIN, "fps": NUMBER},
    "MediaResolution": {"level": _enum("MEDIA_RESOLUTION_UNSPECIFIED")},
    # Settings
    "GenerationConfig": {
        "candidateCount": NUMBER,
        "maxOutputTokens": NUMBER,
        "temperature": NUMBER,
        "topK": NUMBER,
        "topP": NUMBER,
        "seed": NUMBER,
        "presencePenalty": NUMBER,
        "frequencyPenalty": NUMBER,
        "logprobs": NUMBER,
        "responseLogprobs": FLAG,
        "stopSequences": TEXTS,
        "responseMimeType": TEXT,
        "responseModalities": _enums(),
        "responseSchema": _object("Schema"),
        "responseJsonSchema": ANY_VALUE,
        "_responseJsonSchema": ANY_VALUE,
        "responseFormat": _object("ResponseFormat"),
        "mediaResolution": _enum("MEDIA_RESOLUTION_UNSPECIFIED"),
        "thinkingConfig": _group("ThinkingConfig"),
        "imageConfig": _object("ImageConfig"),
        "speechConfig": _object("SpeechConfig"),
        "audioTranscriptionConfig": _object("Unknown"),
        "translationConfig": _object("Unknown"),
        "enableAffectiveDialog": PLAIN,
        "enableEnhancedCivicAnswers": PLAIN,
    },
    "ThinkingConfig": {
        "includeThoughts": FLAG,
        "thinkingBudget": NUMBER,
        "thinkingLevel": _enum("THINKING_LEVEL_UNSPECIFIED"),
    },
    "ResponseFormat": {"text": _object("Unknown"), "image": _object("Unknown"), "audio": _object("Unknown")},
    "ImageConfig": {"aspectRatio": PLAIN, "imageSize": PLAIN},
    "SpeechConfig": {
        "languageCode": TEXT,
        "voiceConfig": _object("Unknown"),
        "multiSpeakerVoiceConfig": _object("Unknown"),
    },
    "SafetySetting": {
        "category": _enum("HARM_CATEGORY_UNSPECIFIED"),
        "threshold": _enum("HARM_BLOCK_THRESHOLD_UNSPECIFIED"),
        "method": _always_counts(_enum()),
    },
    # Tools
    "Tool": {
        "functionDeclarations": _objects("FunctionDeclaration"),
        "codeExecution": _object("Unknown"),
        "computerUse": _object("ComputerUse"),
        "fileSearch": _object("FileSearch"),
        "googleMaps": _object("GoogleMaps"),
        "googleSearch": _object("GoogleSearch"),
        "googleSearchRetrieval": _object("GoogleSearchRetrieval"),
        "mcpServers": _objects("Unknown"),
        "urlContext": _object("Unknown"),
    },
    "FunctionDeclaration": {
        "name": TEXT,
        "description": TEXT,
        "behavior": _enum("UNSPECIFIED"),
        "parameters": _object("Schema"),
        "response": _object("Schema"),
        "parametersJsonSchema": ANY_VALUE,
        "responseJsonSchema": ANY_VALUE,
    },
    "ComputerUse": {
        "environment": _enum("ENVIRONMENT_UNSPECIFIED"),
        "excludedPredefinedFunctions": TEXTS,
        "disabledSafetyPolicies": _enums(),
        "enablePromptInjectionDetection": PLAIN,
    },
    "FileSearch": {"fileSearchStoreNames": TEXTS, "metadataFilter": TEXT, "topK": NUMBER},
    "GoogleMaps": {"enableWidget": FLAG},
    "GoogleSearch": {"searchTypes": _object("Unknown"), "timeRangeFilter": _object("Unknown")},
    "GoogleSearchRetrieval": {"dynamicRetrievalConfig": _object("DynamicRetrievalConfig")},
    "DynamicRetrievalConfig": {"mode": _enum("MODE_UNSPECIFIED"), "dynamicThreshold": NUMBER},
    "ToolConfig": {
        "functionCallingConfig": _object("FunctionCallingConfig"),
        "retrievalConfig": _object("Unknown"),
        "includeServerSideToolInvocations": FLAG,
    },
    "FunctionCallingConfig": {"mode": _enum("MODE_UNSPECIFIED"), "allowedFunctionNames": TEXTS},
    "Schema": {
        "type": Spelling("type", "TYPE_UNSPECIFIED"),
        "title": TEXT,
        "description": TEXT,
        "format": TEXT,
        "pattern": TEXT,
        "nullable": FLAG,
        "enum": TEXTS,
        "required": TEXTS,
        "propertyOrdering": TEXTS,
        "properties": Spelling("map", {}, shape="Schema"),
        "items": _object("Schema"),
        "anyOf": _objects("Schema"),
        "default": ANY_VALUE,
        "example": ANY_VALUE,
        "minimum": NUMBER,
        "maximum": NUMBER,
        "minItems": NUMBER,
        "maxItems": NUMBER,
        "minLength": NUMBER,
        "maxLength": NUMBER,
        "minProperties": NUMBER,
        "maxProperties": NUMBER,
        "additionalProperties": _always_counts(_object("Schema")),
        "oneOf": _always_counts(_objects("Schema")),
        "allOf": _always_counts(_objects("Schema")),
        "defs": _always_counts(Spelling("map", shape="Schema")),
        "$defs": _always_counts(Spelling("map", shape="Schema")),
    },
    # What a Live client sends after its setup
    "LiveMessage": {
        "clientContent": _object("LiveContent"),
        "realtimeInput": _object("LiveInput"),
        "toolResponse": _object("LiveResults"),
        "contextUpdate": _object("LiveUpdate"),
    },
    "LiveContent": {"turns": _objects("Content"), "turnComplete": FLAG},
    "LiveInput": {
        "text": TEXT,
        "audio": _object("Blob"),
        "video": _object("Blob"),
        "mediaChunks": _objects("Blob"),
        "activityStart": _object("Unknown"),
        "activityEnd": _object("Unknown"),
        "audioStreamEnd": FLAG,
    },
    "LiveResults": {"functionResponses": _objects("FunctionResponse")},
    "LiveUpdate": {"systemInstruction": _object("SystemInstruction"), "tools": _object("Unknown")},
    # Other routes
    "CachedContent": {**_CONTEXT, "displayName": PLAIN, "ttl": PLAIN, "expireTime": PLAIN},
    "EmbedContentRequest": {
        **_EMBEDDING_SETTINGS,
        "model": RESOURCE,
        "content": _object("Content"),
        "embedContentConfig": _group("EmbedContentConfig"),
    },
    "EmbedContentConfig": {
        **_EMBEDDING_SETTINGS,
        "autoTruncate": PLAIN,  # `false` turns truncation off
        "documentOcr": PLAIN,
        "audioTrackExtraction": PLAIN,
    },
    "BatchEmbedContentsRequest": {"model": RESOURCE, "requests": _objects("EmbedContentRequest")},
    # Any object that is not described above. Nothing in it is dropped. These names mean the same wherever they stand.
    "Unknown": {
        "model": _always_counts(RESOURCE),
        "request": _always_counts(_object("GenerateContentRequest")),
        "content": _always_counts(_object("Content")),
        "contents": _always_counts(_objects("Content")),
        "systemInstruction": _always_counts(_object("SystemInstruction")),
        "generationConfig": _always_counts(_object("GenerationConfig")),
        "tools": _always_counts(_objects("Tool")),
        "taskType": _always_counts(_enum()),
        "data": _always_counts(BYTES),
        "sizeBytes": _always_counts(NUMBER),
        "args": ANY_VALUE,
        "response": ANY_VALUE,
        "instances": ANY_VALUE,
        "parameters": ANY_VALUE,
        "schema": ANY_VALUE,
        "jsonSchema": ANY_VALUE,
        "headers": ANY_VALUE,
        "labels": ANY_VALUE,
        "metadata": ANY_VALUE,
        "customConfigs": ANY_VALUE,
    },
}
