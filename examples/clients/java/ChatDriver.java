import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.genai.Chat;
import com.google.genai.Client;
import com.google.genai.ResponseStream;
import com.google.genai.types.*;
import java.io.*;
import java.util.*;

/** The Java SDK on generateContent. Its chat keeps the history, and runs tools unless it is streaming. */
public class ChatDriver {
  public static String lookup(String key) {
    return "value of " + key;
  }

  static Part answer(FunctionCall call) {
    String key = String.valueOf(call.args().orElse(Map.of()).getOrDefault("key", ""));
    var result = FunctionResponse.builder().name(call.name().orElseThrow()).response(Map.of("result", lookup(key)));
    call.id().ifPresent(result::id);
    return Part.builder().functionResponse(result).build();
  }

  static List<GenerateContentResponse> send(Chat chat, Content message) {
    if (!"1".equals(System.getenv("GEMINI_MOCK_STREAM"))) {
      return List.of(chat.sendMessage(message));
    }
    var chunks = new ArrayList<GenerateContentResponse>();
    try (ResponseStream<GenerateContentResponse> stream = chat.sendMessageStream(message)) {
      stream.forEach(chunks::add);
    }
    return chunks;
  }

  static String ask(Chat chat, List<Part> parts) {
    var text = new StringBuilder();
    var results = new ArrayList<Part>();
    Optional<FinishReason> finish = Optional.empty();
    for (var chunk : send(chat, Content.builder().role("user").parts(parts).build())) {
      text.append(Objects.toString(chunk.text(), ""));
      if (chunk.functionCalls() != null) {
        chunk.functionCalls().forEach(call -> results.add(answer(call)));
      }
      for (var candidate : chunk.candidates().orElse(List.of())) {
        if (candidate.finishReason().isPresent()) {
          finish = candidate.finishReason();
        }
      }
    }
    if (finish.isEmpty() || finish.get().knownEnum() != FinishReason.Known.STOP) {
      throw new IllegalStateException("unfinished answer: " + finish.orElse(null));
    }
    return results.isEmpty() ? text.toString() : ask(chat, results);
  }

  public static void main(String[] args) throws Exception {
    String url = System.getenv().getOrDefault("GEMINI_MOCK_URL", "");
    if (url.isEmpty()) {
      throw new IllegalStateException("GEMINI_MOCK_URL is not set");
    }
    var http = HttpOptions.builder().baseUrl(url).build();
    var config =
        GenerateContentConfig.builder()
            .tools(Tool.builder().functions(ChatDriver.class.getMethod("lookup", String.class)))
            .thinkingConfig(ThinkingConfig.builder().includeThoughts(true))
            .build();
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var out = new PrintStream(System.out, true, UTF_8);
    try (Client client = Client.builder().vertexAI(false).apiKey("dummy").httpOptions(http).build()) {
      Chat chat = client.chats.create(System.getenv("GEMINI_MOCK_MODEL"), config);
      in.lines().forEach(line -> out.println(ask(chat, List.of(Part.fromText(line)))));
    }
  }
}
