package config

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Server is what the GitHub App needs from the environment.
type Server struct {
	Listen, DataDir, APIURL string
	AppID                   int64
	WebhookSecret           string
	PrivateKey              []byte // PEM
}

// LoadServer reads the App's variables, and names all that are missing or wrong.
func LoadServer(getenv func(string) string) (Server, error) {
	s := Server{Listen: cmp.Or(getenv("HARNESS_LISTEN"), "127.0.0.1:8080"), APIURL: APIURL(getenv)}
	var listenErr, urlErr, dirErr, idErr, secretErr, keyErr error
	if _, _, err := net.SplitHostPort(s.Listen); err != nil {
		listenErr = fmt.Errorf("HARNESS_LISTEN is %s; use HOST:PORT, or :PORT for every address", quote(s.Listen))
	}
	if fault := urlFault(s.APIURL); fault != "" {
		urlErr = errors.New("HARNESS_GITHUB_API_URL " + fault)
	}
	s.DataDir, dirErr = DataDir(getenv)
	s.AppID, idErr = appID(getenv)
	s.WebhookSecret, secretErr = credential(getenv, "HARNESS_GITHUB_WEBHOOK_SECRET", "the App's webhook secret")
	s.PrivateKey, keyErr = privateKey(getenv)
	if err := errors.Join(listenErr, urlErr, dirErr, idErr, secretErr, keyErr); err != nil {
		return Server{}, err
	}
	return s, nil
}

func appID(getenv func(string) string) (int64, error) {
	const name = "HARNESS_GITHUB_APP_ID"
	text, err := credential(getenv, name, "the App's ID")
	if err != nil {
		return 0, err
	}
	id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || id <= 0 {
		return 0, errors.New(name + " is not a number above 0; use the App ID on the App's settings page, not the client ID")
	}
	return id, nil
}

func privateKey(getenv func(string) string) ([]byte, error) {
	const name = "HARNESS_GITHUB_PRIVATE_KEY"
	text, err := credential(getenv, name, "the App's private key")
	if err != nil {
		return nil, err
	}
	// Where a variable must be one line, people write its newlines as \n.
	key := []byte(strings.TrimSpace(strings.NewReplacer(`\r`, "", `\n`, "\n").Replace(text)))
	if block, _ := pem.Decode(key); block == nil || !strings.HasSuffix(block.Type, "PRIVATE KEY") {
		return nil, errors.New(name + " is not a private key in PEM; use the whole .pem file, or its path in " + name + "_FILE")
	}
	return key, nil
}

// credential reads a variable, or the file that its _FILE form names.
func credential(getenv func(string) string, name, what string) (string, error) {
	value, path := getenv(name), getenv(name+"_FILE")
	if value != "" && path != "" {
		return "", fmt.Errorf("%s and %[1]s_FILE are both set; unset one", name)
	}
	if path != "" {
		data, err := readFile(name+"_FILE", path)
		if err != nil {
			return "", err
		}
		value = strings.TrimPrefix(string(data), "\ufeff")
	}
	switch value = strings.TrimRight(value, "\r\n"); {
	case strings.TrimSpace(value) != "":
		return value, nil
	case path != "":
		return "", fmt.Errorf("%s_FILE names an empty file; put %s in it", name, what)
	default:
		return "", fmt.Errorf("%s is not set; set it, or %[1]s_FILE, to %s", name, what)
	}
}
