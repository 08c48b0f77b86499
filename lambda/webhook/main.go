// Webhook is the Lambda function that answers GitHub's deliveries.
package main

import (
	"log"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"harness/infra/aws"
	"harness/lambda/internal/ingress"
)

func main() {
	backend, err := aws.InFunction(os.Getenv)
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(ingress.New(backend, os.Stdout).Handle)
}
