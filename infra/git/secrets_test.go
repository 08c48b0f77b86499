package git

import (
	"strings"
	"testing"
)

func TestNamedLikeSecret(t *testing.T) {
	for names, want := range map[string]bool{
		".env api/.ENV .env.local .env.production.local .env-old prod.env .envrc .npmrc .aws/credentials": true,
		"id_rsa .ssh/id_ed25519_work tls/example.com.key app.private-key.pem prod.tfvars secrets.yaml":    true,
		"examples/.env service-account-1.json .kube/config":                                               true,
		".env.example .env.local.sample example.env .env.dist id_rsa.pub terraform.tfvars.example":        false,
		"env.go secrets.go credentials/store.go key.go config .environment.ts ...":                        false,
	} {
		for name := range strings.FieldsSeq(names) {
			if namedLikeSecret(name) != want {
				t.Errorf("namedLikeSecret(%q) = %t", name, !want)
			}
		}
	}
}
