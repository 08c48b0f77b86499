package models

import (
	"strings"

	"harness/internal/config"
)

// A Route is where a model's requests go.
type Route struct {
	Vendor  string
	URL     string
	KeyEnvs []string // the first that is set holds the key; none for no key
}

// RouteOf returns the route of a model, given as VENDOR/NAME. It needs no key.
func RouteOf(id string, vendors map[string]config.Vendor) (Route, error) {
	name, _, _ := strings.Cut(id, "/")
	v, err := findVendor(name, vendors)
	return Route{Vendor: v.name, URL: v.baseURL, KeyEnvs: v.keyEnvs}, err
}
