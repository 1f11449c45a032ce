# One reply serves every sample. Its thought tokens vary by level, which shows that the level arrived.
replies:
  - thought: Rayleigh scattering is the cause.
    thought_tokens: {low: 40, medium: 300, high: 900}
    text: ["Air scatters ", "blue light most."]
