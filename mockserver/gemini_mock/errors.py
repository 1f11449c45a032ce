"""The one exception that users of the Python API need to catch."""


class MockError(Exception):
    """A file, script or option cannot be used. The message names the cause."""
