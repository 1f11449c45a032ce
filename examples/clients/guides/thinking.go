//go:build ignore

// Each kind of sample in Google's thinking guides, in Go, asserted against replies.yaml.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"google.golang.org/genai"
	ia "google.golang.org/genai/interactions/models/interactions"
	"google.golang.org/genai/interactions/models/operations"
)

const (
	model    = "gemini-3.8-flash"
	question = "Why is the sky blue?"
	summary  = "Rayleigh scattering is the cause."
	answer   = "Air scatters blue light most."
)

type texts struct{ summary, answer string }

func (t texts) plus(chunk *genai.GenerateContentResponse) texts {
	for _, part := range chunk.Candidates[0].Content.Parts {
		if part.Thought {
			t.summary += part.Text
		} else {
			t.answer += part.Text
		}
	}
	return t
}

func expect[T comparable](sample string, got, want T) {
	if got != want {
		log.Fatalf("%s: got %v, want %v", sample, got, want)
	}
	fmt.Println("ok ", sample)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func generateContent(ctx context.Context, client *genai.Client) {
	generate := func(model string, thinking *genai.ThinkingConfig) *genai.GenerateContentResponse {
		config := &genai.GenerateContentConfig{ThinkingConfig: thinking}
		return must(client.Models.GenerateContent(ctx, model, genai.Text(question), config))
	}
	expect("generateContent: basic", generate(model, nil).Text(), answer)

	summaries := &genai.ThinkingConfig{IncludeThoughts: true}
	expect("generateContent: summaries", texts{}.plus(generate(model, summaries)), texts{summary, answer})

	var streamed texts
	config := &genai.GenerateContentConfig{ThinkingConfig: summaries}
	for chunk, err := range client.Models.GenerateContentStream(ctx, model, genai.Text(question), config) {
		streamed = streamed.plus(must(chunk, err))
	}
	expect("generateContent: streamed", streamed, texts{summary, answer})

	usage := generate(model, &genai.ThinkingConfig{ThinkingLevel: genai.ThinkingLevelLow}).UsageMetadata
	expect("generateContent: level", usage.ThoughtsTokenCount, 40)
	expect("generateContent: usage", usage.PromptTokenCount+usage.CandidatesTokenCount+40, usage.TotalTokenCount)

	for _, budget := range []int32{1024, 0, -1} {
		usage := generate("gemini-2.5-flash", &genai.ThinkingConfig{ThinkingBudget: &budget}).UsageMetadata
		expect(fmt.Sprint("generateContent: budget ", budget), usage.ThoughtsTokenCount > 0, budget != 0)
	}
}

func interactions(ctx context.Context, client *genai.Client) {
	create := func(config *ia.GenerationConfig, stream bool) *operations.CreateInteractionResponse {
		body := operations.NewCreateInteractionRequestBody(ia.CreateModelInteraction{
			Model: model, Input: genai.Ptr(ia.NewInteractionsInput(question)), GenerationConfig: config, Stream: &stream,
		})
		return must(client.Interactions.Create(ctx, operations.CreateInteractionRequest{Body: body}))
	}
	expect("Interactions: basic", *create(nil, false).Interaction.OutputText, answer)

	summaries := &ia.GenerationConfig{ThinkingSummaries: ia.ThinkingSummariesAuto.ToPointer()}
	var whole, streamed texts
	for _, step := range create(summaries, false).Interaction.Steps {
		for _, item := range step.ThoughtStep.GetSummary() {
			whole.summary += item.TextContent.GetText()
		}
		for _, item := range step.ModelOutputStep.GetContent() {
			whole.answer += item.TextContent.GetText()
		}
	}
	expect("Interactions: summaries", whole, texts{summary, answer})

	events := create(summaries, true).InteractionSSEStreamEvent
	defer events.Close()
	for events.Next() {
		if event := events.Value().Data.StepDelta; event != nil {
			if thought := event.Delta.ThoughtSummaryDelta; thought != nil {
				streamed.summary += thought.Content.TextContent.GetText()
			}
			streamed.answer += event.Delta.TextDelta.GetText()
		}
	}
	expect("Interactions: streamed", must(streamed, events.Err()), texts{summary, answer})

	usage := create(&ia.GenerationConfig{ThinkingLevel: ia.ThinkingLevelLow.ToPointer()}, false).Interaction.Usage
	expect("Interactions: level", *usage.TotalThoughtTokens, 40)
	expect("Interactions: usage", *usage.TotalInputTokens+*usage.TotalOutputTokens+40, *usage.TotalTokens)
}

func main() {
	if mock := os.Getenv("GEMINI_MOCK_URL"); mock == "" || !strings.HasPrefix(os.Getenv("GOOGLE_GEMINI_BASE_URL"), mock) {
		log.Fatal("run this under gemini-mock run")
	}
	// As in the guides, the address and the key come from the environment.
	ctx := context.Background()
	client := must(genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI}))
	generateContent(ctx, client)
	interactions(ctx, client)
}
