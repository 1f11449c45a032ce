# What the loopback upstream said when the cassette was recorded. See the README.
replies:
  - when: {text: coat}
    thought: That depends on the temperature.
    calls: [{name: get_weather, args: {city: Oslo}}]
  - when: {result: get_weather}
    text: Yes, it is 4 °C in Oslo. (A synthetic reply, not Gemini's.)
