package github

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestNeedsAreThePermissionsThatTokensAskFor(t *testing.T) {
	used := map[string]string{"merge_queues": "read"} // for its event alone
	for _, asked := range permissions {
		var levels map[string]string
		if err := json.Unmarshal(must(json.Marshal(asked)), &levels); err != nil {
			t.Fatal(err)
		}
		for name, level := range levels {
			used[name] = max(used[name], level) // "write" sorts last
		}
	}
	needed := map[string]string{}
	for _, n := range Needs(true) {
		needed[n.Permission] = n.Level
	}
	wantEqual(t, needed, used)
}

func TestNeedsAreTheEventsThatTheWebhookRoutes(t *testing.T) {
	eventAndAction := regexp.MustCompile(`^"([a-z_]+)\.[a-z_]*"$`)
	routed := map[string]bool{}
	for _, path := range must(filepath.Glob("../../bot/webhook/*.go")) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), path, nil, 0))) {
			if literal, ok := node.(*ast.BasicLit); ok {
				if m := eventAndAction.FindStringSubmatch(literal.Value); m != nil {
					routed[m[1]] = true
				}
			}
		}
	}
	received := map[string]bool{"installation": true, "installation_repositories": true}
	for _, n := range Needs(false) {
		for _, event := range n.Events {
			received[event] = true
		}
	}
	wantEqual(t, received, routed)
}
