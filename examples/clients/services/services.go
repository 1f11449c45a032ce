//go:build ignore

// Upload, cache, embed and batch with google-genai for Go, asserted against replies.yaml.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"google.golang.org/genai"
)

const model = "gemini-3.8-flash"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func expect[T comparable](what string, got, want T) {
	if got != want {
		log.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func upload(ctx context.Context, client *genai.Client, content, mimeType string) *genai.File {
	return must(client.Files.Upload(ctx, strings.NewReader(content), &genai.UploadFileConfig{MIMEType: mimeType}))
}

func uploadAndCache(ctx context.Context, client *genai.Client) {
	handbook := strings.Repeat("We give refunds within 30 days.\n", 1000)
	file := upload(ctx, client, handbook, "text/plain")
	expect("the file's size", *must(client.Files.Get(ctx, file.Name, nil)).SizeBytes, int64(len(handbook)))

	contents := []*genai.Content{genai.NewContentFromURI(file.URI, file.MIMEType, genai.RoleUser)}
	cache := must(client.Caches.Create(ctx, model, &genai.CreateCachedContentConfig{Contents: contents}))
	config := &genai.GenerateContentConfig{CachedContent: cache.Name}
	reply := must(client.Models.GenerateContent(ctx, model, genai.Text("Can I get a refund?"), config))
	expect("the reply", reply.Text(), "Within 30 days.")
	expect("cached tokens", reply.UsageMetadata.CachedContentTokenCount, cache.UsageMetadata.TotalTokenCount)
	must(client.Caches.Delete(ctx, cache.Name, nil))
	must(client.Files.Delete(ctx, file.Name, nil))
}

func similarity(first, second *genai.ContentEmbedding) (sum float32) {
	for index, value := range first.Values {
		sum += value * second.Values[index]
	}
	return sum
}

func embed(ctx context.Context, client *genai.Client) {
	var contents []*genai.Content
	for _, text := range []string{"When do you give refunds?", "We give refunds within 30 days.", "The shop opens at nine."} {
		contents = append(contents, genai.NewContentFromText(text, genai.RoleUser))
	}
	vectors := must(client.Models.EmbedContent(ctx, "gemini-embedding-001", contents, nil)).Embeddings
	question, near, far := vectors[0], vectors[1], vectors[2]
	expect("the vector's size", len(question.Values), 3072)
	expect("shared words are closer", similarity(question, near) > similarity(question, far), true)
}

func runBatch(ctx context.Context, client *genai.Client, source *genai.BatchJobSource) *genai.BatchJobDestination {
	job := must(client.Batches.Create(ctx, model, source, nil))
	for job.State == genai.JobStatePending || job.State == genai.JobStateRunning {
		job = must(client.Batches.Get(ctx, job.Name, nil))
	}
	expect("the job's state", job.State, genai.JobStateSucceeded)
	return job.Dest
}

func batch(ctx context.Context, client *genai.Client) {
	requests := []*genai.InlinedRequest{
		{Contents: genai.Text("The capital of Norway?")},
		{Contents: genai.Text("The capital of Peru?")},
	}
	inline := runBatch(ctx, client, &genai.BatchJobSource{InlinedRequests: requests}).InlinedResponses
	expect("the first item", inline[0].Response.Text(), "Oslo")
	expect("the second item", inline[1].Response.Text(), "Lima")

	line := `{"key": "peru", "request": {"contents": [{"parts": [{"text": "The capital of Peru?"}]}]}}`
	input := upload(ctx, client, line, "application/jsonl")
	output := runBatch(ctx, client, &genai.BatchJobSource{FileName: input.Name})
	// By its name: from a URL, the SDK takes an id only as far as the dash in "batch-".
	file := &genai.File{DownloadURI: output.FileName}
	var result struct {
		Key      string
		Response genai.GenerateContentResponse
	}
	if err := json.Unmarshal(must(client.Files.Download(ctx, genai.NewDownloadURIFromFile(file), nil)), &result); err != nil {
		log.Fatal(err)
	}
	expect("the line's key", result.Key, "peru")
	expect("the line's reply", result.Response.Text(), "Lima")
}

func main() {
	if mock := os.Getenv("GEMINI_MOCK_URL"); mock == "" || !strings.HasPrefix(os.Getenv("GOOGLE_GEMINI_BASE_URL"), mock) {
		log.Fatal("run this under gemini-mock run")
	}
	ctx := context.Background()
	client := must(genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI}))
	uploadAndCache(ctx, client)
	embed(ctx, client)
	batch(ctx, client)
	fmt.Println("Go uploaded, cached, embedded and batched.")
}
