// Package server is the App as one process, on SQLite. It is wiring only.
package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"harness/bot"
	"harness/bot/webhook"
	"harness/infra/github"
	"harness/infra/models"
	"harness/infra/sqlite"
	"harness/internal/config"
	"harness/internal/forge"
	"harness/internal/mask"
	"harness/internal/metrics"
)

// ErrNoModels says what to set when no model is.
var ErrNoModels = errors.New(`no model is set. Name one or, so that they check each other, two of different vendors:
  export HARNESS_MODELS=openai/gpt-6.2-sol,anthropic/claude-sonnet-5-5
  export OPENAI_API_KEY=YOUR_KEY ANTHROPIC_API_KEY=YOUR_KEY`)

// DatabasePath is where a server keeps its state.
func DatabasePath(dataDir string) string { return filepath.Join(dataDir, "harness.db") }

// A Server is ready to run.
type Server struct {
	listener net.Listener
	http     *http.Server
	bot      *bot.Bot
	db       *sqlite.DB
	log      *slog.Logger
}

// Open checks the configuration, opens the database and starts to listen. It logs JSON lines to logs.
func Open(ctx context.Context, getenv func(string) string, logs io.Writer) (s *Server, err error) {
	env, envErr := config.LoadServer(getenv)
	operator, err := config.LoadOperator(getenv)
	if err == nil && len(operator.Models) == 0 {
		err = ErrNoModels
	}
	if err = errors.Join(envErr, err); err != nil {
		return nil, err
	}
	available, keys, err := models.Open(operator, getenv, nil)
	if err != nil {
		return nil, err
	}
	app, err := github.NewApp(github.Options{
		APIURL: env.APIURL, AppID: env.AppID, PrivateKey: env.PrivateKey,
		CacheDir: filepath.Join(env.DataDir, "cache"), Pace: operator.Timing.Pace,
	})
	if err != nil {
		return nil, err
	}
	db, err := sqlite.Open(ctx, DatabasePath(env.DataDir))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			db.Close()
		}
	}()

	secrets := mask.New(append(keys, env.WebhookSecret, string(env.PrivateKey))...)
	s = &Server{db: db, log: slog.New(slog.NewJSONHandler(secrets.Writer(logs), nil))}
	figures := metrics.New(s.waiting)
	s.bot = bot.New(bot.Options{
		Operator: operator, Store: db, Queue: db, Models: available, Secrets: secrets, Log: s.log, Metrics: figures,
		App: app, Repository: func(r forge.Repo) bot.Repository { return app.Repo(r) },
	})
	hook, err := webhook.New(webhook.Options{Secret: env.WebhookSecret, Store: db, Queue: db, Debounce: operator.Timing.Debounce, Log: s.log})
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("POST /webhook", figures.Webhook(hook))
	routes.Handle("GET /metrics", figures.Handler())
	routes.HandleFunc("GET /healthz", s.health)
	s.http = &http.Server{Handler: routes, ReadTimeout: 30 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: time.Minute}
	s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", env.Listen)
	return s, err
}

// URL is where the server listens.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Run serves until ctx ends, then shuts down gracefully.
func (s *Server) Run(ctx context.Context) error {
	defer s.db.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var running sync.WaitGroup
	var serveErr error
	running.Go(func() {
		defer stop()
		if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			serveErr = err
		}
	})
	running.Go(func() { s.bot.Work(ctx, s.db) })
	running.Go(func() { s.prune(ctx) })
	s.log.Info("listening", "url", s.URL())

	<-ctx.Done()
	s.log.Info("shutting down")
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	err := s.http.Shutdown(closing)
	running.Wait()
	return cmp.Or(serveErr, err)
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if _, err := s.db.Get(r.Context(), "health"); err != nil {
		http.Error(w, "the database cannot be read", http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n") // the prober hung up
}

func (s *Server) waiting() float64 {
	n, err := s.db.Waiting(context.Background())
	if err != nil {
		return math.NaN()
	}
	return float64(n)
}

func (s *Server) prune(ctx context.Context) {
	for {
		if err := s.db.Prune(ctx); err != nil && ctx.Err() == nil {
			s.log.Error("expired records not removed", "error", err.Error())
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Hour):
		}
	}
}
