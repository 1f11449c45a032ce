"""What Gemini sends and accepts. Nothing here touches a socket or a user's file."""
