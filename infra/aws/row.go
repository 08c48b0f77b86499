package aws

import (
	"fmt"
	"hash/crc32"
	"path"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"harness/internal/store"
)

const (
	// shards is how many partitions a directory is spread over. One takes 1,000
	// writes a second, and every delivery of the App is in the same directory.
	// Changing it, or the hash, loses every stored item.
	shards = 8
	// writers is how many of its latest writers a row remembers.
	writers = 8
)

// A row is an item in the table. Its attributes are
//
//	pk, sk    SHARD/DIRECTORY/, and the whole key
//	version
//	value     or else object, the name in the bucket of a value that is too large
//	expires   in milliseconds, which every read and condition compares
//	ttl       the same in seconds, at which DynamoDB may delete the row
//	w0...w7   who wrote the latest versions
type row map[string]types.AttributeValue

func rowKey(key string) row {
	dir, _ := path.Split(key)
	return row{"pk": partition(int(crc32.ChecksumIEEE([]byte(key))%shards), dir), "sk": text(key)}
}

func partition(shard int, dir string) types.AttributeValue {
	return text(fmt.Sprintf("%d/%s", shard, dir))
}

func writerAttribute(version int64) string { return fmt.Sprintf("w%d", version%writers) }

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func (r row) text(name string) string {
	if s, ok := r[name].(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

func (r row) number(name string) (int64, bool) {
	attribute, ok := r[name].(*types.AttributeValueMemberN)
	if !ok {
		return 0, false
	}
	n, err := strconv.ParseInt(attribute.Value, 10, 64)
	return n, err == nil
}

// item returns the row as callers see it: absent once it has expired, since
// DynamoDB goes on returning it for days. object is where its value is, if not here.
func (r row) item(key string) (item store.Item, object string) {
	item.Key = key
	if expires, ok := r.number("expires"); ok {
		if expires <= time.Now().UnixMilli() {
			return item, ""
		}
		item.Expires = time.UnixMilli(expires)
	}
	item.Version, _ = r.number("version")
	if value, ok := r["value"].(*types.AttributeValueMemberB); ok {
		item.Value = value.Value
	}
	return item, r.text("object")
}
