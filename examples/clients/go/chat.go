//go:build ignore

// The Go SDK on generateContent. Its chat keeps the history; it has no tool loop.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"

	"google.golang.org/genai"
)

var config = &genai.GenerateContentConfig{
	ThinkingConfig: &genai.ThinkingConfig{IncludeThoughts: true},
	Tools: []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{
		Name:        "lookup",
		Description: "Look up the value of a key.",
		Parameters: &genai.Schema{
			Type:       genai.TypeObject,
			Properties: map[string]*genai.Schema{"key": {Type: genai.TypeString}},
		},
	}}}},
}

func lookup(call *genai.FunctionCall) *genai.Part {
	key, _ := call.Args["key"].(string)
	return &genai.Part{FunctionResponse: &genai.FunctionResponse{
		ID: call.ID, Name: call.Name, Response: map[string]any{"result": "value of " + key},
	}}
}

// send returns the text of one reply, and the results of the calls in it.
func send(ctx context.Context, chat *genai.Chat, parts []*genai.Part) (text string, results []*genai.Part) {
	var finish genai.FinishReason
	read := func(chunk *genai.GenerateContentResponse, err error) {
		if err != nil {
			log.Fatal(err)
		}
		text += chunk.Text()
		for _, call := range chunk.FunctionCalls() {
			results = append(results, lookup(call))
		}
		if len(chunk.Candidates) > 0 && chunk.Candidates[0].FinishReason != "" {
			finish = chunk.Candidates[0].FinishReason
		}
	}
	if os.Getenv("GEMINI_MOCK_STREAM") == "1" {
		for chunk, err := range chat.SendStream(ctx, parts...) {
			read(chunk, err)
		}
	} else {
		read(chat.Send(ctx, parts...))
	}
	if finish != genai.FinishReasonStop {
		log.Fatalf("unfinished answer: %q", finish)
	}
	return text, results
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
	if err != nil {
		log.Fatal(err)
	}
	chat, err := client.Chats.Create(ctx, os.Getenv("GEMINI_MOCK_MODEL"), config, nil)
	if err != nil {
		log.Fatal(err)
	}

	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		answer, results := send(ctx, chat, []*genai.Part{{Text: lines.Text()}})
		for len(results) > 0 {
			answer, results = send(ctx, chat, results)
		}
		fmt.Println(answer)
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}
