// A program outside the workspace that uses the contracts module.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

func main() {
	client, err := broker.Connect(os.Getenv("NATS_URL"), os.Getenv("NATS_USER"), os.Getenv("NATS_PASSWORD"))
	if err != nil {
		log.Fatal(err)
	}
	directory, err := projectv1.GetProjects.Call(context.Background(), client, &projectv1.GetProjectsRequest{})
	if err != nil {
		log.Fatal(err)
	}
	for _, project := range directory.GetItems() {
		fmt.Println(project.GetProjectId(), project.GetName())
	}
}
