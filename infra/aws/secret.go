package aws

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"harness/internal/config"
)

// keepSettings is how long a changed secret takes to reach a running function.
const keepSettings = time.Minute

// Settings are the product's variables, by their usual names, and [config.OperatorFile].
type Settings = config.Settings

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
	// Settings without an App are not cached: GitHub pings a new App just before setup saves it.
	// Round(0) compares wall clocks: the monotonic one may stop while a function is frozen.
	if !config.HasApp(s.cached.Getenv) || time.Now().Round(0).After(s.expires) {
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
	_, err = s.client.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: &s.id, SecretString: new(string(settings.JSON()))})
	return err
}

func (s *Secret) fetch(ctx context.Context) (Settings, error) {
	out, err := s.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.id})
	if _, noValue := errors.AsType[*types.ResourceNotFoundException](err); noValue {
		return Settings{}, nil
	} else if err != nil {
		return nil, err
	}
	return config.ParseSettings("the secret "+s.id, []byte(sdk.ToString(out.SecretString)))
}
