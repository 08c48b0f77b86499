package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"harness/internal/store"
)

// A Store is a [store.Store] on a DynamoDB table, with large values in a bucket.
type Store struct {
	client *dynamodb.Client
	table  string
	bucket bucket
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, key string) (store.Item, error) {
	r, err := s.row(ctx, key)
	if err != nil {
		return store.Item{}, err
	}
	return s.resolve(ctx, key, r)
}

func (s *Store) row(ctx context.Context, key string) (row, error) {
	out, err := s.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &s.table, Key: rowKey(key), ConsistentRead: new(true)})
	if err != nil {
		return nil, err
	}
	return out.Item, nil
}

// resolve follows a row's pointer. A writer deletes the object that it replaced,
// so a missing one means that there is a newer row.
func (s *Store) resolve(ctx context.Context, key string, r row) (store.Item, error) {
	for missing := ""; ; {
		item, object := r.item(key)
		switch object {
		case "":
			return item, nil
		case missing:
			return store.Item{}, fmt.Errorf("the value of %s is lost: the bucket has no %s", key, object)
		}
		var err error
		if item.Value, err = s.bucket.get(ctx, object); !errors.Is(err, errNoObject) {
			return item, err
		}
		missing = object
		if r, err = s.row(ctx, key); err != nil {
			return store.Item{}, err
		}
	}
}

// List implements [store.Store].
func (s *Store) List(ctx context.Context, dir string) ([]store.Item, error) {
	found := make([][]store.Item, shards)
	group, ctx := errgroup.WithContext(ctx)
	for shard := range found {
		group.Go(func() (err error) {
			found[shard], err = s.listShard(ctx, shard, dir)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	items := slices.Concat(found...)
	slices.SortFunc(items, func(a, b store.Item) int { return strings.Compare(a.Key, b.Key) })
	return items, nil
}

func (s *Store) listShard(ctx context.Context, shard int, dir string) (items []store.Item, err error) {
	pages := dynamodb.NewQueryPaginator(s.client, &dynamodb.QueryInput{
		TableName: &s.table, ConsistentRead: new(true),
		KeyConditionExpression: new("pk = :pk"), ExpressionAttributeValues: row{":pk": partition(shard, dir+"/")},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, r := range page.Items {
			item, err := s.resolve(ctx, row(r).text("sk"), r)
			if err != nil {
				return nil, err
			}
			if item.Version > 0 {
				items = append(items, item)
			}
		}
	}
	return items, nil
}
