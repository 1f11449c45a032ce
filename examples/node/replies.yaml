# Every namespace has its own copy of these.
replies:
  - when: {text: ping}
    text: pong
