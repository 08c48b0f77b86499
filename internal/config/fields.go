package config

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// field returns the field of a struct that has the YAML name.
func field(v reflect.Value, name string) (reflect.Value, bool) {
	for f, value := range v.Fields() {
		if f.Tag.Get("yaml") == name {
			return value, true
		}
	}
	return reflect.Value{}, false
}

// keys returns the dotted keys of a struct and of the sections in it.
func keys(t reflect.Type) []string {
	var all []string
	for f := range t.Fields() {
		name := f.Tag.Get("yaml")
		all = append(all, name)
		if f.Type.Kind() == reflect.Struct {
			for _, inner := range keys(f.Type) {
				all = append(all, child(name, inner))
			}
		}
	}
	return all
}

// suggestKey is the way out for a key that is misspelled or in the wrong section.
func suggestKey(name string, section reflect.Type) string {
	all := keys(section)
	for _, key := range all {
		if strings.HasSuffix("."+key, "."+name) {
			outer, inner, _ := strings.Cut(key, ".")
			return "did you mean " + quote(inner) + ", indented under " + quote(outer) + "?"
		}
	}
	return suggest(name, slices.DeleteFunc(all, func(key string) bool { return strings.Contains(key, ".") }))
}

// setScalar stores a single value. It returns what v takes, in the user's words.
func setScalar(v reflect.Value, n *yaml.Node) (want string, ok bool) {
	text := strings.ToLower(strings.TrimSpace(n.Value))
	switch p := v.Addr().Interface().(type) {
	case *bool:
		*p = slices.Contains([]string{"true", "yes", "on"}, text)
		return "true or false", *p || slices.Contains([]string{"false", "no", "off"}, text)
	case *int:
		i, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
		*p = i
		return "a whole number, in digits", err == nil
	case *float64: // always US dollars
		x, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
		*p = x
		return "a number, such as 2.50", err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
	case *time.Duration:
		d, err := time.ParseDuration(text)
		*p = d
		return "a time with its unit, such as 500ms, 30s or 10m", err == nil
	default:
		v.SetString(n.Value)
		return "one value, in quotes if it holds brackets or a colon", n.Kind == yaml.ScalarNode
	}
}
