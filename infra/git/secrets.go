package git

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	secretNames = strings.Fields(`.env .env[._-]* .env~ *.env .envrc .dev.vars .netrc _netrc .npmrc .pypirc .pgpass .htpasswd
		.git-credentials .docker/config.json .kube/config kubeconfig *.kubeconfig id_{rsa,dsa,ecdsa,ed25519}*
		*.{pem,key,p8,p12,pfx,ppk,jks,keystore} *.{tfvars,tfvars.json,tfstate,tfstate.backup} credentials
		{credentials,secret,secrets,.secrets}.{json,yml,yaml,toml,ini} .secrets {client_secret,service[_-]account}*.json`)
	harmlessWords = strings.Fields(`example examples sample template tmpl tpl dist pub`)
)

// namedLikeSecret reports whether files of this name usually hold keys or passwords.
func namedLikeSecret(name string) bool {
	name = strings.ToLower(name)
	words := strings.FieldsFunc(path.Base(name), func(r rune) bool { return strings.ContainsRune("._-", r) })
	// As in .env.example and example.env, but not example.com.key, which is a real key.
	if n := len(words); n > 0 && (slices.Contains(harmlessWords, words[n-1]) || n == 2 && slices.Contains(harmlessWords, words[0])) {
		return false
	}
	return slices.ContainsFunc(secretNames, func(glob string) bool { return doublestar.MatchUnvalidated("**/"+glob, name) })
}
