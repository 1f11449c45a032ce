import { expect, test } from "vitest";
import { withGemini } from "../gemini-mock.ts";
import { summarize } from "../app.ts";

test.concurrent("a summary", () =>
  withGemini(async (gemini) => {
    await gemini.reply({ text: "Short." });

    expect(await summarize("A long story.")).toBe("Short.");
    expect(await gemini.requests()).toMatchObject([{ text: "Summarize: A long story." }]);
  }),
);

test.concurrent("a reply from replies.yaml", () =>
  withGemini(async () => {
    expect(await summarize("ping")).toBe("pong");
  }),
);

test.concurrent("the text is kept if Gemini is down", () =>
  withGemini(async (gemini) => {
    await gemini.reply({ text: "Never sent." });
    await gemini.configure({ fault: "overloaded", fault_times: 10 });

    expect(await summarize("A long story.")).toBe("A long story.");
  }),
);
