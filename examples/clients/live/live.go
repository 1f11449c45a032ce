//go:build ignore

// A Live session with google-genai for Go, asserted against replies.yaml.
package main

import (
	"context"
	"log"
	"os"
	"strings"

	"google.golang.org/genai"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func answerCalls(session *genai.Session, calls []*genai.FunctionCall) {
	var results []*genai.FunctionResponse
	for _, call := range calls {
		if call.Args["city"] != "Oslo" {
			log.Fatalf("the call has the arguments %v", call.Args)
		}
		results = append(results, &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"sky": "snow"}})
	}
	check(session.SendToolResponse(genai.LiveToolResponseInput{FunctionResponses: results}))
}

func expect(session *genai.Session, question, answer string) {
	check(session.SendRealtimeInput(genai.LiveRealtimeInput{Text: question}))
	words, hasAudio := "", false
	for {
		message, err := session.Receive()
		check(err)
		if message.ToolCall != nil {
			answerCalls(session, message.ToolCall.FunctionCalls)
		}
		content := message.ServerContent
		if content == nil {
			continue
		}
		if content.OutputTranscription != nil {
			words += content.OutputTranscription.Text
		}
		if content.ModelTurn != nil && len(content.ModelTurn.Parts[0].InlineData.Data) > 0 {
			hasAudio = true
		}
		if content.TurnComplete {
			break
		}
	}
	if words != answer || !hasAudio {
		log.Fatalf("expected %q with audio, and got %q", answer, words)
	}
}

func main() {
	mock := os.Getenv("GEMINI_MOCK_URL")
	if mock == "" || !strings.HasPrefix(os.Getenv("GOOGLE_GEMINI_BASE_URL"), mock) {
		log.Fatal("run this under gemini-mock run --tls")
	}
	ctx := context.Background()
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI})
	check(err)

	city := map[string]*genai.Schema{"city": {Type: genai.TypeString}}
	weather := &genai.FunctionDeclaration{
		Name:       "get_weather",
		Behavior:   genai.BehaviorBlocking,
		Parameters: &genai.Schema{Type: genai.TypeObject, Properties: city},
	}
	session, err := client.Live.Connect(ctx, "gemini-3.8-live", &genai.LiveConnectConfig{
		ResponseModalities:       []genai.Modality{genai.ModalityAudio},
		OutputAudioTranscription: &genai.AudioTranscriptionConfig{},
		Tools:                    []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{weather}}},
	})
	check(err)
	defer session.Close()

	expect(session, "What is the weather?", "It is snowing in Oslo.")
	expect(session, "Thanks.", "You are welcome.")
}
