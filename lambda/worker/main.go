// Worker is the Lambda function that runs the queue's jobs and the schedules.
package main

import (
	"log"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"harness/infra/aws"
	"harness/lambda/internal/work"
)

func main() {
	backend, err := aws.InFunction(os.Getenv)
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(work.New(backend, os.Stdout).Handle)
}
