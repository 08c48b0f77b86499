package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"harness/internal/queue"
)

const (
	// maxDelay is SQS's limit. A job that is woken early only sends its message again.
	maxDelay = 15 * time.Minute
	maxHide  = 11 * time.Hour // SQS allows 12 from the receive
	// pollEvery is the pause after an empty receive. A long poll that is cancelled can still take a message.
	pollEvery = 200 * time.Millisecond
)

// A Queue is a [queue.Queue] on a standard SQS queue. Each tenant is a message
// group, which SQS serves fairly. It has no priorities, so Urgent changes nothing.
type Queue struct {
	client *sqs.Client
	url    string
}

type body struct {
	Job    string `json:"job"`
	Tenant string `json:"tenant,omitempty"`
	Urgent bool   `json:"urgent,omitempty"`
}

// Send implements [queue.Sender].
func (q *Queue) Send(ctx context.Context, m queue.Message, delay time.Duration) error {
	data, err := json.Marshal(body(m))
	if err != nil {
		return err
	}
	_, err = q.client.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: &q.url, MessageBody: new(string(data)), MessageGroupId: new("tenant-" + m.Tenant), DelaySeconds: seconds(delay, maxDelay),
	})
	return err
}

// Receive implements [queue.Queue]. A function has no use for it: Lambda receives on its behalf.
func (q *Queue) Receive(ctx context.Context, hide time.Duration) (queue.Delivery, error) {
	for {
		out, err := q.client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: &q.url, VisibilityTimeout: seconds(hide, maxHide)})
		if err != nil {
			return queue.Delivery{}, err
		}
		if len(out.Messages) > 0 {
			return ParseDelivery(*out.Messages[0].Body, *out.Messages[0].ReceiptHandle)
		}
		select {
		case <-ctx.Done():
			return queue.Delivery{}, ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

// ParseDelivery reads a message that SQS delivered.
func ParseDelivery(message, receipt string) (queue.Delivery, error) {
	var b body
	if err := json.Unmarshal([]byte(message), &b); err != nil || b.Job == "" {
		return queue.Delivery{}, fmt.Errorf("the message %.100q names no job", message)
	}
	return queue.Delivery{Message: queue.Message(b), Receipt: receipt}, nil
}

// Ack implements [queue.Queue].
func (q *Queue) Ack(ctx context.Context, d queue.Delivery) error {
	_, err := q.client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: &q.url, ReceiptHandle: &d.Receipt})
	if _, spent := errors.AsType[*types.ReceiptHandleIsInvalid](err); spent {
		return nil
	}
	return err
}

// Hide has a delivery come again after the given time from now, be that sooner or later than before.
func (q *Queue) Hide(ctx context.Context, d queue.Delivery, hide time.Duration) error {
	_, err := q.client.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: &q.url, ReceiptHandle: &d.Receipt, VisibilityTimeout: seconds(hide, maxHide),
	})
	return err
}

// seconds rounds up, so that nothing comes early.
func seconds(d, limit time.Duration) int32 {
	return int32((min(max(d, 0), limit) + time.Second - 1) / time.Second)
}
