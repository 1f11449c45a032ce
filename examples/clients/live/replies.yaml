# What the programs in this folder expect: a turn with a function call, and then a turn that remembers it.
replies:
  - when: {text: weather}
    calls: [{name: get_weather, args: {city: Oslo}}]
  - when: {result: get_weather, history: snow}
    text: It is snowing in Oslo.
  - when: {text: thanks, history: snowing}
    text: You are welcome.
