package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harness/agent"
	"harness/internal/config"
	"harness/internal/markdown"
	"harness/internal/store"
	"harness/internal/trusted"
	"harness/repo"
)

// settings are the terms on which a repository is reviewed.
type settings struct {
	config.Repo
	withheld config.Globs
	models   []*agent.Model // those that may see the repository
	notices  []string
	// broken is set if the config is invalid and there is no valid one to fall back on.
	// The defaults may be weaker than what was meant, so nothing passes on them.
	broken string
}

// storedConfig is the default branch's config, and the last that was valid.
type storedConfig struct {
	Commit    string  `json:"commit"`
	Text      string  `json:"text"`
	NotText   string  `json:"not_text,omitempty"`
	LastValid *string `json:"last_valid"`
}

func (p *pass) configKey() string { return fmt.Sprint("config/", p.Repo.ID) }

// lastSettings takes the settings from the store alone.
func (p *pass) lastSettings(ctx context.Context) error {
	stored, err := store.Load[storedConfig](ctx, p.Board.Store, p.configKey())
	if err == nil {
		p.apply(stored.Value)
	}
	return err
}

// loadSettings brings the settings up to the default branch's tip, and returns that commit.
func (p *pass) loadSettings(ctx context.Context) (string, error) {
	tip, err := p.github.BranchTip(ctx, p.pull.DefaultBranch)
	if err != nil {
		return "", err
	}
	stored, err := store.Update(ctx, p.Board.Store, p.configKey(), 0, func(c *storedConfig) error {
		if c.Commit == tip {
			return store.ErrUnchanged
		}
		snapshot, err := p.snapshot(ctx, tip)
		if err != nil {
			return err
		}
		text, err := trusted.Config(ctx, snapshot)
		*c = storedConfig{Commit: tip, Text: text, LastValid: c.LastValid}
		if errors.Is(err, repo.ErrNotText) {
			c.NotText = err.Error()
			return nil
		}
		if _, _, invalid := p.Operator.ParseRepo([]byte(text)); invalid == nil {
			c.LastValid = &text
		}
		return err
	})
	if err == nil {
		p.apply(stored)
	}
	return tip, err
}

func (p *pass) apply(stored storedConfig) {
	allowed, withheld := p.Operator.AccessFor(p.Repo.String())
	p.settings = settings{Repo: p.Operator.Defaults, withheld: withheld}
	s := &p.settings
	s.models = slices.DeleteFunc(slices.Clone(p.Agents.Models), func(m *agent.Model) bool { return !allowed(m.Vendor) })

	cfg, overruled, invalid := p.Operator.ParseRepo([]byte(stored.Text))
	if stored.NotText != "" {
		invalid = errors.New(stored.NotText)
	}
	usable := invalid == nil
	if !usable && stored.LastValid != nil {
		var err error
		cfg, overruled, err = p.Operator.ParseRepo([]byte(*stored.LastValid))
		usable = err == nil
	}
	if usable {
		s.Repo = cfg
	}
	if invalid != nil {
		problem := markdown.Clip(invalid.Error(), 1000)
		if usable {
			s.notices = append(s.notices, p.say().F("The default branch's config is not valid, so the last valid one was used: %s", problem))
		} else {
			s.broken = p.say().F("The default branch's config is not valid, and there is no earlier one to use. Only a pull request that mends it can pass: %s", problem)
		}
	}
	if usable && len(overruled) > 0 {
		s.notices = append(s.notices, p.say().F("The operator has locked %s, so the config's value was not used.", "`"+strings.Join(overruled, "`, `")+"`"))
	}
}

// digest changes when a verdict could.
func (s settings) digest() string {
	return digestOf([]any{s.Gate.MinVendors, s.Review.Ignore, s.Review.Readers, s.Rules, s.Budget, s.Language, s.withheld, s.broken != ""})
}

// snapshot fetches each commit's tree once in a pass.
func (p *pass) snapshot(ctx context.Context, commit string) (*repo.Snapshot, error) {
	if p.snapshots[commit] == nil {
		snapshot, err := p.github.Snapshot(ctx, commit)
		if err != nil {
			return nil, err
		}
		p.snapshots[commit] = snapshot
	}
	return p.snapshots[commit], nil
}
