package aws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"harness/internal/config"
)

// OperatorFile is the key of [Settings] that holds the text of the operator's file.
const OperatorFile = "operator_file"

const (
	formatKey, format = "format", "1"
	// keepSettings is how long a changed secret takes to reach a running function.
	keepSettings = time.Minute
)

// Settings are the product's variables, by their usual names, and [OperatorFile].
type Settings map[string]string

// Getenv stands in for [os.Getenv].
func (s Settings) Getenv(name string) string { return s[name] }

// Operator reads the operator's file together with HARNESS_MODELS.
func (s Settings) Operator() (config.Operator, error) {
	// Only LoadOperator applies HARNESS_MODELS, and it takes a path.
	f, err := os.CreateTemp("", OperatorFile+"-*.yml")
	if err != nil {
		return config.Operator{}, err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(s[OperatorFile])
	if err = errors.Join(err, f.Close()); err != nil {
		return config.Operator{}, err
	}
	return config.LoadOperator(Settings{"HARNESS_CONFIG": f.Name(), "HARNESS_MODELS": s["HARNESS_MODELS"]}.Getenv)
}

// A Secret holds [Settings] as one JSON object of strings.
type Secret struct {
	client *secretsmanager.Client
	id     string

	mu      sync.Mutex
	cached  Settings
	expires time.Time
}

// Read returns the settings as they were at most a minute ago. They are empty until the first Merge.
func (s *Secret) Read(ctx context.Context) (Settings, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Emptiness is not cached, since GitHub's first delivery follows setup at once.
	// Round(0) compares wall clocks: the monotonic one may stop while a function is frozen.
	if len(s.cached) == 0 || time.Now().Round(0).After(s.expires) {
		settings, err := s.fetch(ctx)
		if err != nil {
			return nil, err
		}
		s.cached, s.expires = settings, time.Now().Add(keepSettings)
	}
	return maps.Clone(s.cached), nil
}

// Merge sets the given keys, removes those whose value is empty, and keeps the rest.
// Secrets Manager has no conditional write, so of two merges at once, one may be lost.
func (s *Secret) Merge(ctx context.Context, changes Settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cached = nil
	settings, err := s.fetch(ctx)
	if err != nil {
		return err
	}
	maps.Copy(settings, changes)
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	settings[formatKey] = format
	data, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	_, err = s.client.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &s.id, SecretString: new(string(data))})
	return err
}

func (s *Secret) fetch(ctx context.Context) (Settings, error) {
	out, err := s.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.id})
	if _, noValue := errors.AsType[*types.ResourceNotFoundException](err); noValue {
		return Settings{}, nil
	} else if err != nil {
		return nil, err
	}
	var settings Settings
	// The decoder's error is dropped, since it can quote the secret.
	if out.SecretString == nil || json.Unmarshal([]byte(*out.SecretString), &settings) != nil {
		return nil, fmt.Errorf("the secret %s is not a JSON object of strings; put every value in quotes, numbers too", s.id)
	}
	if found := settings[formatKey]; found != format {
		return nil, fmt.Errorf("the secret %s has %q: %.10q, and this harness reads %q; set that, or upgrade harness", s.id, formatKey, found, format)
	}
	delete(settings, formatKey)
	return settings, nil
}
