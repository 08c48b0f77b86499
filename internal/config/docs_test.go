package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// reference returns the parts of docs/config.md on a repository's file and on the operator's.
func reference(t *testing.T) (repo, operator string) {
	t.Helper()
	data, err := os.ReadFile("../../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	repo, operator, _ = strings.Cut(string(data), "## The operator's file")
	return repo, operator
}

// leaves returns the keys that hold values, as the reference writes them.
func leaves(key string, t reflect.Type) []string {
	switch {
	case key == "defaults":
	case t.Kind() == reflect.Pointer:
		return leaves(key, t.Elem())
	case t.Kind() == reflect.Map:
		return leaves(key+".NAME", t.Elem())
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return leaves(key+"[]", t.Elem())
	case t.Kind() == reflect.Struct:
		var all []string
		for f := range t.Fields() {
			all = append(all, leaves(child(key, f.Tag.Get("yaml")), f.Type)...)
		}
		return all
	}
	return []string{key}
}

func TestReferenceHasEveryKey(t *testing.T) {
	repo, operator := reference(t)
	for text, root := range map[string]reflect.Type{repo: reflect.TypeFor[Repo](), operator: reflect.TypeFor[Operator]()} {
		for _, key := range leaves("", root) {
			if !strings.Contains(text, "| `"+key+"` |") {
				t.Errorf("docs/config.md has no row for %s", key)
			}
		}
	}
}

func TestReferenceExamplesParse(t *testing.T) {
	examples := func(text string) [][]string {
		found := regexp.MustCompile("(?s)```yaml(.*?)```").FindAllStringSubmatch(text, -1)
		if len(found) == 0 {
			t.Error("found no example")
		}
		return found
	}
	repo, operator := reference(t)
	for _, example := range examples(repo) {
		mustParseRepo(t, DefaultOperator(), example[1])
	}
	for _, example := range examples(operator) {
		mustParseOperator(t, example[1])
	}
}
