package aws_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"

	"harness/infra/aws"
)

func TestTheBucketExpiresEachPrefixAsItsNameSaysAndNoOther(t *testing.T) {
	template, err := os.ReadFile("../../template.yaml")
	check(t, err)
	var want []string
	for _, days := range aws.Lifetimes {
		want = append(want, fmt.Sprintf("{Status: Enabled, Prefix: days-%d/, ExpirationInDays: %[1]d}", days))
	}
	if got := regexp.MustCompile(`[^\s-].*Expiration.*`).FindAllString(string(template), -1); !slices.Equal(got, want) {
		t.Errorf("the lifecycle rules are\n%q, want\n%q", got, want)
	}
}
