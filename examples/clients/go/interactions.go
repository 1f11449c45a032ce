//go:build ignore

// The Go SDK on Interactions, with the history kept by the server.
// The SDK has no tool loop or stream accumulator for this API, so both are written here.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"google.golang.org/genai"
	ia "google.golang.org/genai/interactions/models/interactions"
	"google.golang.org/genai/interactions/models/operations"
	"google.golang.org/genai/interactions/types/stream"
)

var tool = ia.NewTool(ia.Function{
	Name:        genai.Ptr("lookup"),
	Description: genai.Ptr("Look up the value of a key."),
	Parameters:  map[string]any{"type": "object", "properties": map[string]any{"key": map[string]any{"type": "string"}}},
})

func lookup(call *ia.FunctionCallStep) ia.Step {
	key, _ := call.Arguments["key"].(string)
	return ia.NewStep(ia.FunctionResultStep{
		CallID: call.ID, Name: &call.Name, Result: ia.NewFunctionResultStepResultUnion("value of " + key),
	})
}

// assemble gives a stream the shape of a whole interaction.
func assemble(events *stream.EventStream[ia.InteractionSSEStreamEvent]) *ia.Interaction {
	defer events.Close()
	var text string
	whole := &ia.Interaction{OutputText: &text}
	calls, sources := map[int]*ia.FunctionCallStep{}, map[int]string{}
	for events.Next() {
		switch event := events.Value().Data; {
		case event.StepStart != nil:
			step := event.StepStart.Step
			whole.Steps = append(whole.Steps, step)
			calls[event.StepStart.Index] = step.FunctionCallStep
			for _, item := range step.ModelOutputStep.GetContent() {
				text += item.TextContent.GetText()
			}
		case event.StepDelta != nil:
			text += event.StepDelta.Delta.TextDelta.GetText()
			if piece := event.StepDelta.Delta.ArgumentsDelta.GetArguments(); piece != nil && *piece != "" {
				sources[event.StepDelta.Index] += *piece
			}
		case event.InteractionCompletedEvent != nil:
			finished := event.InteractionCompletedEvent.Interaction
			whole.ID, whole.Status = &finished.ID, ia.InteractionStatus(finished.Status)
		case event.ErrorEvent != nil:
			detail, _ := json.Marshal(event.ErrorEvent.Error)
			log.Fatalf("error event: %s", detail)
		}
	}
	must(events.Err())
	for index, source := range sources {
		must(json.Unmarshal([]byte(source), &calls[index].Arguments))
	}
	return whole
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	url := os.Getenv("GEMINI_MOCK_URL")
	if url == "" {
		log.Fatal("GEMINI_MOCK_URL is not set")
	}
	ctx := context.Background()
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: "dummy", HTTPOptions: genai.HTTPOptions{BaseURL: url},
	})
	must(err)

	request := ia.CreateModelInteraction{
		Model:            ia.Model(os.Getenv("GEMINI_MOCK_MODEL")),
		Tools:            []ia.Tool{tool},
		GenerationConfig: &ia.GenerationConfig{ThinkingSummaries: ia.ThinkingSummariesAuto.ToPointer()},
		Stream:           genai.Ptr(os.Getenv("GEMINI_MOCK_STREAM") == "1"),
	}
	send := func(input ia.InteractionsInput) (reply *ia.Interaction, results []ia.Step) {
		request.Input = &input
		response, err := client.Interactions.Create(ctx, operations.CreateInteractionRequest{
			Body: operations.NewCreateInteractionRequestBody(request),
		})
		must(err)
		reply = response.Interaction
		if *request.Stream {
			reply = assemble(response.InteractionSSEStreamEvent)
		}
		request.PreviousInteractionID = reply.ID
		for _, step := range reply.Steps {
			if step.FunctionCallStep != nil {
				results = append(results, lookup(step.FunctionCallStep))
			}
		}
		return reply, results
	}

	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		reply, results := send(ia.NewInteractionsInput(lines.Text()))
		for reply.Status == ia.InteractionStatusRequiresAction && len(results) > 0 {
			reply, results = send(ia.NewInteractionsInput(results))
		}
		if reply.Status != ia.InteractionStatusCompleted {
			log.Fatalf("unfinished answer: %q", reply.Status)
		}
		if reply.OutputText != nil {
			fmt.Print(*reply.OutputText)
		}
		fmt.Println()
	}
	must(lines.Err())
}
