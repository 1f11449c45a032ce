import com.google.genai.Client;
import com.google.genai.gaos.models.interactions.*;
import com.google.genai.gaos.models.operations.CreateInteractionRequestBody;
import com.google.genai.gaos.models.operations.CreateInteractionResponse;
import com.google.genai.types.GenerateContentConfig;
import com.google.genai.types.GenerateContentResponse;
import com.google.genai.types.ThinkingConfig;
import java.io.IOException;
import java.util.List;

/** Each kind of sample in Google's thinking guides, in Java, asserted against replies.yaml. */
public class Thinking {
  static final String MODEL = "gemini-3.8-flash";
  static final String QUESTION = "Why is the sky blue?";
  static final String ANSWER = "Air scatters blue light most.";
  static final List<String> SUMMARY_AND_ANSWER = List.of("Rayleigh scattering is the cause.", ANSWER);

  static void expect(String sample, Object actual, Object expected) {
    if (!expected.equals(actual)) {
      throw new AssertionError(sample + ": got " + actual + ", expected " + expected);
    }
    System.out.println("ok  " + sample);
  }

  static List<String> split(Iterable<GenerateContentResponse> chunks) {
    var summary = new StringBuilder();
    var answer = new StringBuilder();
    for (var chunk : chunks) {
      for (var part : chunk.parts()) {
        (part.thought().orElse(false) ? summary : answer).append(part.text().orElse(""));
      }
    }
    return List.of(summary.toString(), answer.toString());
  }

  static GenerateContentConfig config(ThinkingConfig.Builder thinking) {
    return GenerateContentConfig.builder().thinkingConfig(thinking).build();
  }

  static void generateContent(Client client) {
    expect("generateContent: basic", client.models.generateContent(MODEL, QUESTION, null).text(), ANSWER);

    var summaries = config(ThinkingConfig.builder().includeThoughts(true));
    var whole = client.models.generateContent(MODEL, QUESTION, summaries);
    expect("generateContent: summaries", split(List.of(whole)), SUMMARY_AND_ANSWER);
    try (var chunks = client.models.generateContentStream(MODEL, QUESTION, summaries)) {
      expect("generateContent: streamed", split(chunks), SUMMARY_AND_ANSWER);
    }

    var low = config(ThinkingConfig.builder().thinkingLevel("low"));
    var usage = client.models.generateContent(MODEL, QUESTION, low).usageMetadata().orElseThrow();
    expect("generateContent: level", usage.thoughtsTokenCount().orElse(0), 40);
    int sum = usage.promptTokenCount().orElseThrow() + usage.candidatesTokenCount().orElseThrow() + 40;
    expect("generateContent: usage", usage.totalTokenCount().orElse(0), sum);

    for (int budget : List.of(1024, 0, -1)) {
      var limited = config(ThinkingConfig.builder().thinkingBudget(budget));
      usage = client.models.generateContent("gemini-2.5-flash", QUESTION, limited).usageMetadata().orElseThrow();
      expect("generateContent: budget " + budget, usage.thoughtsTokenCount().orElse(0) > 0, budget != 0);
    }
  }

  static CreateInteractionResponse create(Client client, GenerationConfig config, boolean stream) {
    var request =
        CreateModelInteraction.builder()
            .model(Model.of(MODEL))
            .input(InteractionsInput.of(QUESTION))
            .generationConfig(config)
            .stream(stream)
            .build();
    return client.interactions.create(CreateInteractionRequestBody.of(request));
  }

  static String text(Object content) {
    return content instanceof TextContent item ? item.text().orElse("") : "";
  }

  static void interactions(Client client) throws IOException {
    var basic = create(client, null, false).interaction().orElseThrow();
    expect("Interactions: basic", basic.outputText().orElse(""), ANSWER);

    var summaries = GenerationConfig.builder().thinkingSummaries(ThinkingSummaries.AUTO).build();
    var whole = create(client, summaries, false).interaction().orElseThrow();
    var thought = (ThoughtStep) whole.steps().orElseThrow().get(0);
    var texts = List.of(text(thought.summary().orElseThrow().get(0)), whole.outputText().orElse(""));
    expect("Interactions: summaries", texts, SUMMARY_AND_ANSWER);

    var summary = new StringBuilder();
    var answer = new StringBuilder();
    try (var events = create(client, summaries, true).events()) {
      for (var event : events) {
        if (event.data().orElse(null) instanceof StepDelta step) {
          if (step.delta().orElse(null) instanceof ThoughtSummaryDelta delta) {
            summary.append(text(delta.content().orElse(null)));
          } else if (step.delta().orElse(null) instanceof TextDelta delta) {
            answer.append(delta.text().orElse(""));
          }
        }
      }
    }
    expect("Interactions: streamed", List.of(summary.toString(), answer.toString()), SUMMARY_AND_ANSWER);

    var high = GenerationConfig.builder().thinkingLevel(ThinkingLevel.HIGH).build();
    var usage = create(client, high, false).interaction().orElseThrow().usage().orElseThrow();
    expect("Interactions: level", usage.totalThoughtTokens().orElse(0), 900);
    int sum = usage.totalInputTokens().orElseThrow() + usage.totalOutputTokens().orElseThrow() + 900;
    expect("Interactions: usage", usage.totalTokens().orElse(0), sum);
  }

  public static void main(String[] args) throws IOException {
    String mock = System.getenv().getOrDefault("GEMINI_MOCK_URL", "");
    if (mock.isEmpty() || !System.getenv().getOrDefault("GOOGLE_GEMINI_BASE_URL", "").startsWith(mock)) {
      throw new IllegalStateException("run this under gemini-mock run");
    }
    // As in the guides, the address and the key come from the environment.
    try (Client client = Client.builder().vertexAI(false).build()) {
      generateContent(client);
      interactions(client);
    }
  }
}
