"""The HTTP side: sockets, the ASGI app and the control routes."""
