import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.genai.Client;
import com.google.genai.gaos.models.interactions.*;
import com.google.genai.gaos.models.operations.CreateInteractionRequestBody;
import com.google.genai.gaos.utils.EventStream;
import com.google.genai.types.HttpOptions;
import java.io.*;
import java.util.*;

/**
 * The Java SDK on Interactions, with the history kept by the server. The SDK has no tool loop or stream accumulator
 * for this API, so both are written here.
 */
public class InteractionsDriver {
  static final boolean STREAM = "1".equals(System.getenv("GEMINI_MOCK_STREAM"));
  static final Function LOOKUP =
      Function.builder()
          .name("lookup")
          .description("Look up the value of a key.")
          .parameters(Map.of("type", "object", "properties", Map.of("key", Map.of("type", "string"))))
          .build();

  record Reply(String id, String status, String text, List<Step> results) {}

  static Step lookup(FunctionCallStep call) {
    Object key = call.arguments().orElse(Map.of()).getOrDefault("key", "");
    return FunctionResultStep.builder()
        .callId(call.id().orElseThrow())
        .name(call.name().orElseThrow())
        .result(FunctionResultStepResultUnion.of("value of " + key))
        .build();
  }

  static Reply read(Interaction whole) {
    var results = new ArrayList<Step>();
    for (Step step : whole.steps().orElse(List.of())) {
      if (step instanceof FunctionCallStep call) {
        results.add(lookup(call));
      }
    }
    String status = whole.status().orElseThrow().value();
    return new Reply(whole.id().orElse(null), status, whole.outputText().orElse(""), results);
  }

  static Reply read(EventStream<InteractionSSEStreamEvent> events) throws IOException {
    var text = new StringBuilder();
    var calls = new TreeMap<Integer, FunctionCallStep>();
    var sources = new HashMap<Integer, String>();
    InteractionSseEventInteraction finished = null;
    try (events) {
      for (var item : events) {
        InteractionSSEEvent event = item.data().orElse(null);
        if (event instanceof StepStart start) {
          if (start.step().orElse(null) instanceof FunctionCallStep call) {
            calls.put(start.index().orElseThrow(), call);
          } else if (start.step().orElse(null) instanceof ModelOutputStep output) {
            for (Content content : output.content().orElse(List.of())) {
              text.append(content instanceof TextContent piece ? piece.text().orElse("") : "");
            }
          }
        } else if (event instanceof StepDelta delta) {
          if (delta.delta().orElse(null) instanceof TextDelta piece) {
            text.append(piece.text().orElse(""));
          } else if (delta.delta().orElse(null) instanceof ArgumentsDelta piece) {
            sources.merge(delta.index().orElseThrow(), piece.arguments().orElse(""), String::concat);
          }
        } else if (event instanceof InteractionCompletedEvent completed) {
          finished = completed.interaction().orElseThrow();
        } else if (event instanceof ErrorEvent error) {
          throw new IOException("error event: " + error);
        }
      }
    }
    if (finished == null) {
      throw new IOException("unfinished answer: the stream ended early");
    }
    var results = new ArrayList<Step>();
    for (var entry : calls.entrySet()) {
      FunctionCallStep call = entry.getValue();
      String source = sources.getOrDefault(entry.getKey(), "");
      if (!source.isEmpty()) {
        Map<String, Object> arguments = new ObjectMapper().readerForMapOf(Object.class).readValue(source);
        call = call.withArguments(arguments);
      }
      results.add(lookup(call));
    }
    return new Reply(finished.id().orElse(null), finished.status().orElseThrow().value(), text.toString(), results);
  }

  static Reply send(Client client, InteractionsInput input, Reply previous) throws IOException {
    var request =
        CreateModelInteraction.builder()
            .model(Model.of(System.getenv("GEMINI_MOCK_MODEL")))
            .input(input)
            .tools(List.of(LOOKUP))
            .generationConfig(GenerationConfig.builder().thinkingSummaries(ThinkingSummaries.AUTO).build())
            .previousInteractionId(previous == null ? null : previous.id())
            .stream(STREAM)
            .build();
    var response = client.interactions.create(CreateInteractionRequestBody.of(request));
    return STREAM ? read(response.events()) : read(response.interaction().orElseThrow());
  }

  public static void main(String[] args) throws IOException {
    String url = System.getenv().getOrDefault("GEMINI_MOCK_URL", "");
    if (url.isEmpty()) {
      throw new IllegalStateException("GEMINI_MOCK_URL is not set");
    }
    var http = HttpOptions.builder().baseUrl(url).build();
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var out = new PrintStream(System.out, true, UTF_8);
    try (Client client = Client.builder().vertexAI(false).apiKey("dummy").httpOptions(http).build()) {
      Reply reply = null;
      for (String line; (line = in.readLine()) != null; ) {
        reply = send(client, InteractionsInput.of(line), reply);
        while (reply.status().equals("requires_action") && !reply.results().isEmpty()) {
          reply = send(client, InteractionsInput.ofStep(reply.results()), reply);
        }
        out.println(reply.text());
        if (!reply.status().equals("completed")) {
          throw new IllegalStateException("unfinished answer: " + reply.status());
        }
      }
    }
  }
}
