replies:
  - when: {text: warmer}
    thought: I need both temperatures.
    calls:
      - {name: get_weather, args: {city: Oslo}}
      - {name: get_weather, args: {city: Rome}}
  - when: {result: get_weather}
    text: ["Rome, ", "by 13 °C."]
